// A plugin with one fault, which its file's name chooses: NAME.so is the connector NAME. Apart from
// that it passes every call on to the plugin in $INNER_PLUGIN.

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <floodmark/abi.h>

namespace {

const fm_plugin* inner;
int64_t inner_version;  // as last seen, by faults that keep versions of their own

const std::string& fault() {
  static const std::string name = [] {
    Dl_info library{};
    ::dladdr(&inner, &library);
    const std::string path = library.dli_fname;
    const size_t start = path.rfind('/') + 1;
    return path.substr(start, path.rfind('.') - start);
  }();
  return name;
}

void misbehave(const std::string& when) {
  if (fault() == "crashes_" + when) {
    // A sanitizer's handler would turn the crash into an exit.
    static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
    static_cast<void>(std::raise(SIGSEGV));
  }
  if (fault() == "throws_" + when) throw std::runtime_error("surprise");
  while (fault() == "hangs_" + when) ::pause();
}

void never_free(ArrowArray* rows) {
  rows->release = [](ArrowArray* self) { self->release = nullptr; };
}

const fm_error* start_read(fm_source* source, const fm_read_request* request) {
  fm_read_request changed = *request;
  fm_filter filter = *request->filter;
  fm_range range = *filter.range;
  if (fault() == "drops_a_tie") range.lower_inclusive = 0;
  filter.range = &range;
  changed.filter = &filter;
  return inner->source->start_read(source, &changed);
}

const fm_error* next(fm_source* source, const fm_chunk** out) {
  misbehave("in_a_call");
  const fm_error* error = inner->source->next(source, out);
  if (error != nullptr || *out == nullptr) return error;
  ArrowArray* rows = (*out)->rows;
  if (fault() == "leaks_what_it_reads") never_free(rows);
  if (fault() == "lacks_a_column") --rows->n_children;
  if (fault() == "has_a_short_column") --rows->children[0]->length;
  if (fault() == "lacks_a_buffer") rows->children[1]->buffers[2] = nullptr;
  if (fault() == "packs_unasked") const_cast<fm_chunk*>(*out)->is_packed = 1;
  return nullptr;
}

const fm_error* inspect(fm_sink* sink, const fm_sink_state** out) {
  const fm_error* error = inner->sink->inspect(sink, out);
  if (error != nullptr) return error;
  auto& version = const_cast<fm_checkpoint*>((*out)->checkpoint)->version;
  inner_version = version;
  if (fault() == "commits_apart") version /= 2;
  return nullptr;
}

const fm_error* begin(fm_sink* sink, const fm_write_request* request) {
  fm_write_request changed = *request;
  if (fault() == "commits_apart") changed.checkpoint_version *= 2;
  if (fault() == "ignores_the_fence") {
    const fm_sink_state* state = nullptr;
    if (const fm_error* error = inspect(sink, &state)) return error;
    changed.checkpoint_version = inner_version;
  }
  return inner->sink->begin(sink, &changed);
}

const fm_error* write_rows(fm_sink* sink, const fm_chunk* chunk, fm_row_problems* skipped) {
  if (fault() == "leaks_a_batch") never_free(chunk->rows);
  return inner->sink->write(sink, chunk, skipped);
}

const fm_error* commit(fm_sink* sink, const fm_checkpoint* checkpoint) {
  fm_checkpoint changed = *checkpoint;
  if (fault() == "ignores_the_fence") changed.version = inner_version = inner_version + 1;
  if (fault() == "commits_apart") {
    // The rows go in under an odd version, which inspect() rounds down.
    changed.version = checkpoint->version * 2 - 1;
    if (const fm_error* error = inner->sink->commit(sink, &changed)) return error;
    const fm_write_request no_rows{sizeof no_rows, changed.version++};
    if (const fm_error* error = inner->sink->begin(sink, &no_rows)) return error;
  }
  return inner->sink->commit(sink, &changed);
}

}  // namespace

const fm_plugin* floodmark_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  misbehave("at_load");
  void* library = ::dlopen(std::getenv("INNER_PLUGIN"), RTLD_NOW);
  inner = reinterpret_cast<decltype(&floodmark_plugin_entry)>(::dlsym(library, FM_ENTRY_SYMBOL))(
      host_major, host_minor);
  static fm_source_api source = *inner->source;
  source.start_read = start_read;
  source.next = next;
  static fm_sink_api sink = *inner->sink;
  sink.inspect = inspect;
  sink.begin = begin;
  sink.write = write_rows;
  sink.commit = commit;
  static fm_plugin plugin = *inner;
  plugin.source = &source;
  plugin.sink = &sink;
  plugin.schemes = {};
  if (fault() != "duplicate") plugin.name = fault().c_str();
  if (fault() == "newer_major") ++plugin.abi_major;
  if (fault() == "newer_minor") ++plugin.abi_minor;
  return &plugin;
}
