#include "cli/one_off_job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/config_text.hpp"
#include "cli/output.hpp"
#include "cli/workspace.hpp"
#include "config/load.hpp"
#include "config/patterns.hpp"
#include "floodmark/strings.hpp"
#include "model/secret.hpp"

namespace floodmark::cli {
namespace {

// The file that the job's text is said to be in. Relative paths start at its folder.
constexpr const char* kCommandLine = "command line";
// A job that is only looked at needs no sink, but must name a connection.
constexpr const char* kNoSink = "(none)";

std::string connection_name(const JobDraft& draft, const NamedEnd& end) {
  return end.kind == NamedEnd::Kind::configured ? end.url : draft.name + "_" + end.role;
}

// A line for `key`, if the environment has that secret.
std::string secret_line(const NamedEnd& end, const std::string& secret, const std::string& key) {
  const std::string variable = secret_variable(end.role, secret);
  return environment(variable).empty() ? "" : key + " = { env = " + toml_text(variable) + " }\n";
}

std::string connection_text(const JobDraft& draft, const NamedEnd& end,
                            const std::filesystem::path& file) {
  if (end.kind == NamedEnd::Kind::configured) return {};
  const ConnectorInfo& connector = end.connector.info;
  std::string text = "[connections." + toml_key(connection_name(draft, end)) + "]\n";
  if (!contains(connector.schemes, scheme_of(end.url))) {
    text += "connector = " + toml_text(connector.name) + "\n";
  }
  text += "url = " + toml_text(seen_from_file(end.url, file)) + "\n";
  text += secret_line(end, "password", "password");
  for (const Option& option : connector.options) {
    if (option.secret) text += secret_line(end, option.name, "options." + toml_key(option.name));
  }
  return text + "\n";
}

std::string end_lines(const JobDraft& draft, const NamedEnd& end) {
  std::string text = end.role + ".connection = " + toml_text(connection_name(draft, end)) + "\n";
  for (const auto& [name, values] : end.options) {
    text += end.role + ".options." + toml_key(name) + " = " +
            (values.size() == 1 ? toml_text(values[0]) : toml_list(values)) + "\n";
  }
  return text;
}

// Places in the job's own text would mean nothing to the user.
void quit_if_invalid(const config::Diagnostics& diagnostics) {
  if (diagnostics.empty()) return;
  for (const std::string& line : diagnostics.lines()) {
    std::cerr << "floodmark: " << line.substr(line.find(": ") + 2) << '\n';
  }
  throw Quit{Exit::usage};
}

void append_to(const std::string& file, const std::string& text, mode_t permissions) {
  Descriptor(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, permissions), file)
      .write(text);
}

config::Config load_if_needed(const Arguments& arguments, const Names& words) {
  const std::string path = config_path(arguments);
  const bool saves = arguments.has("--save");
  std::error_code unreachable;
  const bool is_needed =
      std::filesystem::exists(path, unreachable)
          ? saves || arguments.has("--config") || std::ranges::any_of(words, may_name_connection)
          : !saves && arguments.has("--config");
  return is_needed ? Workspace(arguments, Workspace::Plugins::unneeded).config()
                   : config::Config{.path = path};
}

}  // namespace

std::vector<Parameter> source_parameters() {
  using Kind = Parameter::Kind;
  return {{Kind::repeated_option, "--table", "The table to read, or patterns such as 'sales.*'"},
          {Kind::option, "--query", "SQL to read, instead of a table"},
          {Kind::option, "--source-connector", "For a source whose name tells none, such as delta"},
          {Kind::repeated_option, "--source-option", "One of its connector's, as NAME=VALUE"}};
}

Names listed(const Arguments& arguments, const std::string& flag) {
  Names items;
  for (const std::string& given : arguments.all(flag)) {
    // A name in quotes may hold a comma.
    for (const std::string& item :
         given.find('"') == std::string::npos ? split(given, ',') : Names{given}) {
      items.emplace_back(trim(item));
    }
  }
  return items;
}

JobDraft JobDraft::reading(NamedEnd source, const Arguments& arguments) {
  JobDraft draft{.source = std::move(source),
                 .tables = listed(arguments, "--table"),
                 .query = arguments.one("--query")};
  const bool names_rows = !draft.tables.empty() || !draft.query.empty();
  const NamedEnd::Kind kind = draft.source.kind;
  if (kind == NamedEnd::Kind::configured || kind == NamedEnd::Kind::tables) {
    if (names_rows && (draft.tables.empty() || draft.query.empty())) return draft;
    quit_for_usage("give either --table or --query. --table '*' stands for all tables.");
  }
  if (names_rows) {
    quit_for_usage(
        "--table and --query are for a source with several tables. --to-table names the "
        "destination's, and --source-option sheet=NAME a workbook's sheet.");
  }
  draft.tables = {"./" + draft.source.path};
  return draft;
}

bool JobDraft::is_pattern() const {
  if (tables.empty() || !source.path.empty()) return false;
  const bool is_quoted = tables[0].find('"') != std::string::npos;
  const bool lists_tables = source.connector.info.can(FM_CAN_DISCOVER);
  return tables.size() > 1 ||
         (lists_tables && !is_quoted && tables[0].find_first_of("*?") != std::string::npos);
}

std::string JobDraft::to_toml(const std::filesystem::path& file) const {
  std::string text = connection_text(*this, source, file);
  if (sink) text += connection_text(*this, *sink, file);
  text += "[jobs." + toml_key(name) + "]\nid = " + toml_text(config::kCopyId) + "\n";
  text += end_lines(*this, source);
  if (is_pattern()) {
    text += "source.tables = " + toml_list(tables) + "\n";
  } else {
    text += tables.empty() ? "source.query = " + toml_text(query) + "\n"
                           : "source.table = " + toml_text(tables[0]) + "\n";
  }
  text += sink ? end_lines(*this, *sink) : "sink.connection = " + toml_text(kNoSink) + "\n";
  if (!sink_table.empty()) text += "sink.table = " + toml_text(sink_table) + "\n";
  text += "mode = " + toml_text(mode) + "\n";
  if (!key.empty()) text += "key = " + toml_list(key) + "\n";
  return text + (watermark.empty() ? "watermark = false\n"
                                   : "watermark.column = " + toml_list(watermark) + "\n");
}

OneOffSetting::OneOffSetting(const Arguments& arguments, const Names& words)
    : base_(load_if_needed(arguments, words)), ends_(arguments, survey_, scratch_) {
  survey_ = survey_all_plugins(base_);
  // The survey leaves out a connection whose URL is a secret that is missing. This says which.
  for (const std::string& word : words) {
    if (base_.connections.contains(word)) reveal(base_.connections.at(word).url, "url");
  }
}

config::Config OneOffSetting::bound(config::Config config, const JobDraft& draft) {
  config::FoundConnectors found = survey_.connections;
  std::erase_if(found,
                [](const auto& entry) { return std::holds_alternative<Failure>(entry.second); });
  found.emplace(connection_name(draft, draft.source), draft.source.connector);
  if (draft.sink) found.emplace(connection_name(draft, *draft.sink), draft.sink->connector);
  config::Diagnostics diagnostics;
  config::bind_connectors(found, config, diagnostics);
  quit_if_invalid(diagnostics);
  config.daemon.state = {.file = scratch_.path() / "state.db"};
  return config;
}

config::Config OneOffSetting::config_for(const JobDraft& draft) {
  config::Config config{.daemon = base_.daemon, .connections = base_.connections};
  config.connections[kNoSink] = {.name = kNoSink};
  config::Diagnostics diagnostics;
  config::add_text(draft.to_toml(kCommandLine), kCommandLine, config, diagnostics);
  quit_if_invalid(diagnostics);
  return bound(std::move(config), draft);
}

// It tries the new text in a file beside the real one, where includes and paths mean the same.
config::Config OneOffSetting::config_once_saved(const JobDraft& draft) {
  constexpr size_t kMostBytes = size_t{16} << 20;
  const auto is_other = [&](const Job& job) { return job.name != draft.name; };
  const auto is_other_pattern = [&](const auto& pattern) { return is_other(pattern.job); };
  if (!std::ranges::all_of(base_.jobs, is_other) ||
      !std::ranges::all_of(base_.patterns, is_other_pattern)) {
    quit_for_usage(base_.path + " has a job " + enclose(draft.name) +
                   " already. Rename that, or name another file with -c.");
  }
  const std::filesystem::path file = base_.path;
  const std::string trial = file.parent_path() / (".floodmark-" + std::to_string(::getpid()));
  const std::string before = exists(file) ? read_file(file, kMostBytes) : "";
  append_to(trial, before + "\n" + draft.to_toml(file), 0600);
  config::Diagnostics diagnostics;
  config::Config config = config::load(trial, diagnostics);
  std::filesystem::remove(trial);
  quit_if_invalid(diagnostics);
  std::erase_if(config.jobs, is_other);
  std::erase_if(config.patterns, is_other_pattern);
  return bound(std::move(config), draft);
}

const std::string& OneOffSetting::save(const JobDraft& draft) const {
  const std::string gap = std::filesystem::exists(base_.path) ? "\n" : "";
  append_to(base_.path, gap + draft.to_toml(base_.path) + "# schedule = \"every 1h\"\n", 0666);
  return base_.path;
}

}  // namespace floodmark::cli
