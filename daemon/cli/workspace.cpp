#include "cli/workspace.hpp"

#include <algorithm>
#include <csignal>
#include <iostream>

#include "cli/connector_memo.hpp"
#include "cli/output.hpp"
#include "cli/progress_bar.hpp"
#include "config/load.hpp"
#include "config/patterns.hpp"
#include "floodmark/strings.hpp"

namespace floodmark::cli {
namespace {

template <typename Choice>
Choice choose(const Arguments& arguments, const std::string& option, const Names& choices,
              Choice configured) {
  if (!arguments.has(option)) return configured;
  if (const auto index = find_name(choices, arguments.one(option)))
    return static_cast<Choice>(*index);
  quit_for_usage(option + " must be one of " + join(choices));
}

void report_problems(const supervisor::Survey& survey) {
  if (survey.failure) throw survey.failure->error();
  for (const Failure& refused : survey.refused) log::warn("", refused.text());
}

}  // namespace

std::string config_path(const Arguments& arguments) {
  return arguments.has("--config") ? arguments.one("--config") : config::default_path();
}

void configure_log(const Arguments& arguments, const config::DaemonSettings& settings) {
  log::configure(
      choose(arguments, "--log-level", {"debug", "info", "warning", "error"}, settings.log_level),
      choose(arguments, "--log-format", {"text", "json"}, settings.log_format));
}

supervisor::Survey survey_all_plugins(const config::Config& config) {
  asio::io_context loop;
  supervisor::Survey survey;
  supervisor::survey_plugins(loop, config, supervisor::Scope::all_plugins,
                             [&](supervisor::Survey found) { survey = std::move(found); });
  loop.run();
  report_problems(survey);
  return survey;
}

std::vector<TableInfo> list_tables(asio::io_context& loop, const config::Config& config,
                                   const Connection& connection) {
  supervisor::Discovery found;
  supervisor::discover_tables(
      loop, config, {.source = {connection}},
      [&](supervisor::Discovery discovery) { found = std::move(discovery); });
  loop.restart();
  loop.run();
  if (!found.failure) return std::move(found.tables);
  log::error("", found.failure->text());
  throw Quit{Exit::failed};
}

Json table_results(const Json& result) {
  return result.value(worker::kTableResults, Json::array({result}));
}

void quit_for_unknown_job(const std::string& name, const Names& known) {
  quit_for_usage("there is no job " + enclose(name) + ". " + suggest_name(known, name));
}

Workspace::Workspace(const Arguments& arguments, Plugins plugins) : arguments_(&arguments) {
  // It loads its libraries while this process reads the configuration and the state.
  if (plugins == Plugins::as_remembered) spare_ = std::make_unique<supervisor::Child>("run");
  config::Diagnostics diagnostics;
  config_ = config::load(config_path(arguments), diagnostics);
  configure_log(arguments, config_.daemon);
  if (plugins != Plugins::unneeded) bind_plugins(plugins, diagnostics);
  if (diagnostics.empty()) return;
  for (const std::string& line : diagnostics.lines()) std::cerr << line << '\n';
  throw Quit{Exit::invalid_configuration};
}

void Workspace::run_loop() {
  loop_.restart();
  loop_.run();
}

void Workspace::bind_plugins(Plugins plugins, config::Diagnostics& diagnostics) {
  using supervisor::Scope;
  std::optional<ConnectorMemo> memo;
  if (plugins == Plugins::as_remembered && diagnostics.empty() &&
      state::Store::exists(config_.daemon.state))
    memo.emplace(config_, store());
  if (const auto remembered = memo ? memo->recall() : std::nullopt) {
    config::bind_connectors(*remembered, config_, diagnostics);
    return;
  }
  supervisor::survey_plugins(loop_, config_,
                             plugins == Plugins::all ? Scope::all_plugins : Scope::connections,
                             [&](const supervisor::Survey& survey) {
                               report_problems(survey);
                               if (memo && survey.refused.empty()) memo->keep(survey.connections);
                               config::bind_connectors(survey.connections, config_, diagnostics);
                             });
  run_loop();
}

state::Store& Workspace::store() { return store_ ? *store_ : store_.emplace(config_.daemon.state); }

std::vector<Job> Workspace::select(
    const Names& names, const std::function<void(const std::string&, const Failure&)>& unlisted) {
  std::vector<Job> selected;
  Names known;
  Names unmatched = names;
  const auto is_named = [&](const Job& job) { return contains(names, job.name); };
  const auto consider = [&](const Job& job, const std::string& group) {
    known.push_back(job.name);
    std::erase(unmatched, job.name);
    if (is_named(job) || (job.enabled && (names.empty() || contains(names, group)))) {
      selected.push_back(job);
    } else if (std::ranges::any_of(job.tables, is_named)) {
      for (Job& table : selected.emplace_back(job).tables) table.enabled = is_named(table);
    }
    for (const Job& table : job.tables) {
      known.push_back(table.name);
      std::erase(unmatched, table.name);
    }
  };
  for (const Job& job : config_.jobs) consider(job, job.name);
  for (const config::TablePattern& pattern : config_.patterns) {
    const auto is_its = [&](const std::string& name) {
      return config::may_come_from(pattern, name);
    };
    known.push_back(pattern.job.name);
    if (names.empty() ? !pattern.job.enabled : std::ranges::none_of(unmatched, is_its)) continue;
    std::erase(unmatched, pattern.job.name);
    supervisor::expand_tables(loop_, config_, pattern, [&](const supervisor::Expansion& expansion) {
      for (const Job& job : expansion.jobs) consider(job, pattern.job.name);
      if (!expansion.failure) {
        listed_[&pattern] = expansion.tables;
        if (expansion.jobs.empty()) log::warn(pattern.job.name, "no table matches source.tables");
        return;
      }
      std::erase_if(unmatched, is_its);
      unlisted(pattern.job.name, *expansion.failure);
    });
    run_loop();
  }
  if (!unmatched.empty()) quit_for_unknown_job(unmatched[0], known);
  return selected;
}

Job Workspace::select_one(const std::string& name) {
  const std::vector<Job> jobs =
      select({name}, [&](const std::string& pattern, const Failure& failure) {
        print_failure(*arguments_, pattern, failure);
        throw Quit{Exit::failed};
      });
  if (jobs.size() == 1 && (jobs[0].name == name || jobs[0].capture)) return jobs[0];
  quit_for_usage(enclose(name) + " stands for one job for each of its tables. Name one" +
                 (jobs.empty() ? "." : ", such as " + jobs[0].name + "."));
}

void Workspace::record(const supervisor::Ending& ending) {
  const RunRecord& run = ending.record;
  if (ending.was_running_elsewhere || run.attempts == 0) return;
  try {
    store().record({.runs = {run}});
  } catch (const Error& error) {
    log::warn(run.job, std::string("the run is missing from the history: ") + error.what());
    return;
  }
  try {
    store().trim(run.job, config_.daemon.history, current_time());
  } catch (const Error& error) {
    log::warn(run.job, std::string("old runs stay in the history: ") + error.what());
  }
}

supervisor::Ending Workspace::record_failure(const std::string& job, const Failure& failure) {
  const supervisor::Ending ending{{.job = job,
                                   .status = RunStatus::failed,
                                   .started = current_time(),
                                   .attempts = 1,
                                   .failure = failure}};
  record(ending);
  return ending;
}

void Workspace::record_vanished_jobs() {
  if (listed_.empty() || !state::Store::exists(config_.daemon.state)) return;
  const auto statuses = store().statuses();
  for (const auto& [pattern, tables] : listed_) {
    for (const auto& [job, failure] : config::vanished_jobs(config_, *pattern, tables, statuses)) {
      log::warn(job, failure.text());
      record_failure(job, failure);
    }
  }
}

void Workspace::announce(const supervisor::Runner& runner) {
  try {
    if (const auto presence = announcements_.next(runner.activities(), /*sends_notices=*/false))
      store().announce(*presence);
  } catch (const Error& error) {
    log::debug("", std::string("others cannot see what is running: ") + error.what());
  }
}

void Workspace::keep_announcing(const supervisor::Runner& runner) {
  next_announcement_.expires_after(state::kAnnouncementInterval);
  next_announcement_.async_wait([this, &runner](const ErrorCode& /*cancelled*/) {
    if (runner.is_idle()) return;
    announce(runner);
    keep_announcing(runner);
  });
}

void Workspace::perform(const std::vector<Job>& jobs, const supervisor::Order& order,
                        const std::function<void(const supervisor::Ending&)>& on_end) {
  if (jobs.empty()) return;
  const bool only_looks = order.access == supervisor::Order::Access::looks;
  if (!only_looks) store();  // a store that cannot be used is refused before any work
  supervisor::Runner runner(loop_, config_.daemon);
  runner.keep_spare(std::move(spare_));
  ProgressBar bar;
  asio::signal_set signals(loop_, SIGINT, SIGTERM);
  signals.async_wait([&](const ErrorCode& cancelled, int /*signal*/) {
    if (!cancelled) runner.stop();
  });
  const auto show_progress = [&](const supervisor::RunLog& log) {
    if (!only_looks) bar.update(log.record().job, log.rows_read(), log.rows_expected());
  };
  const auto end_run = [&](const supervisor::Ending& ending) {
    const std::string& job = ending.record.job;
    bar.finish(job);
    runner.withdraw(job);
    if (runner.is_idle()) signals.cancel();
    if (runner.is_idle()) next_announcement_.cancel();
    if (!only_looks) record(ending);
    if (runner.is_idle() || announcements_.is_end_urgent(job)) announce(runner);
    on_end(ending);
  };
  const supervisor::RunListener listener{.on_progress = show_progress, .on_end = end_run};
  for (const Job& job : jobs) {
    runner.expect(job);
    runner.start({job, order.command, order.arguments, order.access, order.unsuccessful}, listener);
  }
  if (!only_looks) keep_announcing(runner);
  run_loop();
}

supervisor::Ending Workspace::perform(const supervisor::Order& order) {
  supervisor::Ending only;
  perform({order.job}, order, [&](const supervisor::Ending& ending) { only = ending; });
  if (!only.record.failure) return only;
  print_failure(*arguments_, order.job.name, *only.record.failure);
  throw Quit{only.was_running_elsewhere ? Exit::running_elsewhere : Exit::failed};
}

Exit Workspace::look_at_jobs(const std::string& command,
                             const std::function<Exit(const Job&, const Json&)>& show) {
  Exit status = Exit::success;
  const auto fail = [&](const std::string& job, const Failure& failure) {
    print_failure(*arguments_, job, failure);
    status = Exit::failed;
  };
  const std::vector<Job> jobs = select(arguments_->all("JOB"), fail);
  std::map<std::string, supervisor::Ending> endings;
  perform(jobs, {.command = command, .access = supervisor::Order::Access::looks},
          [&](const supervisor::Ending& ending) { endings.emplace(ending.record.job, ending); });
  for (const Job& job : jobs) {
    const supervisor::Ending& ending = endings.at(job.name);
    if (ending.record.failure) {
      fail(job.name, *ending.record.failure);
      continue;
    }
    for (const Json& result : table_results(ending.result)) {
      if (show(job, result) != Exit::success) status = Exit::failed;
    }
  }
  return status;
}

}  // namespace floodmark::cli
