#include <array>
#include <filesystem>
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/workspace.hpp"
#include "config/load.hpp"
#include "floodmark/strings.hpp"
#include "host/registry.hpp"

namespace floodmark::cli {
namespace {

Names url_schemes(ConnectorInfo info) {
  std::erase_if(info.schemes, host::is_file_ending);
  return info.schemes;
}

Names file_endings(ConnectorInfo info) {
  std::erase_if(info.schemes, std::not_fn(host::is_file_ending));
  return info.schemes;
}

constexpr auto kCapabilityNames = std::to_array<std::pair<uint64_t, const char*>>({
    {FM_CAN_DISCOVER, "discover"},
    {FM_CAN_READ, "read"},
    {FM_CAN_READ_RANGES, "read_ranges"},
    {FM_CAN_READ_KEYS, "read_keys"},
    {FM_CAN_READ_INCREMENTS, "read_increments"},
    {FM_CAN_QUERY, "query"},
    {FM_CAN_SLICE, "slice"},
    {FM_CAN_SUMMARIZE, "summarize"},
    {FM_CAN_SHARE_SNAPSHOT, "share_snapshot"},
    {FM_CAN_EXECUTE, "execute"},
    {FM_CAN_APPEND, "append"},
    {FM_CAN_UPSERT, "upsert"},
    {FM_CAN_REPLACE, "replace"},
    {FM_CAN_REPLACE_RANGES, "replace_ranges"},
    {FM_CAN_DELETE, "delete"},
    {FM_CAN_READ_BACK, "read_back"},
    {FM_CAN_HAND_OVER, "hand_over"},
    {FM_CAN_WRITE_AHEAD, "write_ahead"},
    {FM_CAN_PACK, "pack"},
    {FM_CAN_INFER_COLUMNS, "infer_columns"},
    {FM_CAN_RECREATE, "recreate"},
    {FM_CAN_KEEP_SCHEMAS, "keep_schemas"},
    {FM_CAN_SHARE_SESSION, "share_session"},
    {FM_CAN_STREAM, "stream"},
});

Names capabilities_of(const ConnectorInfo& info) {
  Names names;
  for (const auto& [capability, name] : kCapabilityNames) {
    if (info.can(capability)) names.emplace_back(name);
  }
  return names;
}

std::string type_of(const Option& option) {
  const Names types{"text", "integer", "boolean", "list"};
  const auto index = static_cast<size_t>(option.type);
  return index < types.size() ? types[index] : "text";
}

Json connector_json(const config::FoundConnector& plugin) {
  const ConnectorInfo& info = plugin.info;
  Json options = Json::array();
  for (const Option& option : info.options) {
    options.push_back({{"name", option.name},
                       {"type", type_of(option)},
                       {"default", option.default_value},
                       {"choices", option.choices},
                       {"secret", option.secret},
                       {"help", option.help}});
  }
  return {{"name", info.name},
          {"version", info.version},
          {"summary", info.summary},
          {"file", plugin.file},
          {"schemes", url_schemes(info)},
          {"endings", file_endings(info)},
          {"capabilities", capabilities_of(info)},
          {"options", options}};
}

void print_connector(const config::FoundConnector& plugin) {
  const ConnectorInfo& info = plugin.info;
  print(info.name + " " + info.version + ": " + info.summary);
  print("  file: " + plugin.file);
  if (!url_schemes(info).empty()) print("  URL schemes: " + join(url_schemes(info)));
  if (!file_endings(info).empty()) print("  file endings: " + join(file_endings(info)));
  print("  capabilities: " + join(capabilities_of(info)));
  for (const Option& option : info.options) {
    print("  option " + option.name + " (" +
          (option.choices.empty() ? type_of(option) : join(option.choices, "|")) +
          (option.secret ? ", secret" : "") +
          (option.default_value.empty() ? "" : ", default " + option.default_value) +
          "): " + option.help);
  }
}

Exit connectors(const Arguments& arguments) {
  // Only plugin_path matters here, and this is how one finds out what is wrong with the rest.
  config::Diagnostics ignored;
  const config::Config config{.daemon = config::load(config_path(arguments), ignored).daemon};
  configure_log(arguments, config.daemon);
  const supervisor::Survey survey = survey_all_plugins(config);

  const std::string wanted = arguments.one("NAME");
  Names known;
  for (const config::FoundConnector& plugin : survey.plugins) {
    known.push_back(plugin.info.name);
    if (!wanted.empty() && wanted != plugin.info.name) continue;
    if (arguments.has("--json")) {
      print_json(connector_json(plugin));
    } else {
      print_connector(plugin);
    }
  }
  if (wanted.empty() || contains(known, wanted)) return Exit::success;
  quit_for_usage("there is no connector " + enclose(wanted) + ". " + suggest_name(known, wanted));
}

}  // namespace

Command connectors_command() {
  return {"connectors",
          "List the plugins that were found, with their capabilities and options",
          "connectors postgres",
          {{Parameter::Kind::optional_argument, "NAME", "Just this one"}, json_flag()},
          connectors};
}

}  // namespace floodmark::cli
