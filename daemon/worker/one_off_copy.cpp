#include "worker/one_off_copy.hpp"

#include "floodmark/strings.hpp"
#include "sync/attempt.hpp"

namespace floodmark::worker {
namespace {

bool checkpoint_applies(const sync::Endpoints& ends, const sync::Progress& progress) {
  if (!ends.by_increments && progress.identity.watermark.empty()) return false;
  try {
    const sync::Attempt trial(ends);
    return true;
  } catch (const Error& error) {
    if (error.error_class() != ErrorClass::permanent) throw;
    return false;
  }
}

}  // namespace

std::string source_digest(const sync::Endpoints& ends) {
  return to_hex(sync::hash_bytes(ends.source_address).bytes());
}

bool continues_last_copy(const sync::Endpoints& ends, bool may_change_table) {
  const SinkState table = ends.sink.inspect();
  if (!table.table_exists) return false;
  const bool is_incremental = ends.by_increments || !ends.job.watermark.columns.empty();
  const bool has_checkpoint = table.checkpoint.version > 0;
  const sync::Progress last = sync::progress_in(table.checkpoint);
  const bool is_of_saved_job = has_checkpoint && last.copied_from.empty();
  // A copy that was to be saved may have failed half way.
  const bool is_same_copy =
      is_of_saved_job ? ends.copied_from.empty() : last.copied_from == source_digest(ends);
  if (is_incremental && is_same_copy && checkpoint_applies(ends, last)) return true;
  const std::string name = "the table " + enclose(ends.job.sink.table);
  if (is_of_saved_job) {
    throw Error(ErrorClass::configuration, name + " is filled by a saved job",
                "Use `floodmark run`, drop the table, or name another with --to-table.");
  }
  if (!may_change_table) {
    throw Error(ErrorClass::configuration, name + " exists already",
                "Say how it may change with --mode append, upsert or replace, or name another "
                "with --to-table.");
  }
  if (is_incremental && ends.job.mode == Mode::append && table.has_rows && has_checkpoint) {
    throw Error(ErrorClass::configuration,
                name + " was last written by another copy, so appending all rows could double them",
                "Use --mode upsert, empty the table, or name another with --to-table.");
  }
  return false;
}

}  // namespace floodmark::worker
