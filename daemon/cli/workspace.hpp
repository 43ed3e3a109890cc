#pragma once

#include <functional>

#include "cli/command.hpp"
#include "state/presence.hpp"
#include "state/store.hpp"
#include "supervisor/runner.hpp"
#include "supervisor/survey.hpp"
#include "support/asio.hpp"

namespace floodmark::cli {

std::string config_path(const Arguments& arguments);
// From the command line, and else from `settings`.
void configure_log(const Arguments& arguments, const config::DaemonSettings& settings);

// The configuration that a command works with, and the means to set workers on its jobs. Where
// something is wrong it says so and throws Quit.
class Workspace {
 public:
  enum class Plugins { unneeded, as_remembered, in_use, all };

  explicit Workspace(const Arguments& arguments, Plugins plugins = Plugins::in_use);
  // For a configuration that is in no file, and whose connectors are bound already.
  Workspace(const Arguments& arguments, config::Config config)
      : arguments_(&arguments), config_(std::move(config)) {}

  const config::Config& config() const { return config_; }
  asio::io_context& loop() { return loop_; }

  // The named jobs, or all enabled ones. A pattern's name stands for all its jobs. A pattern whose
  // tables cannot be listed goes to `unlisted`. A table of a log job stands for that job, with only
  // the named tables `enabled`.
  std::vector<Job> select(const Names& names,
                          const std::function<void(const std::string&, const Failure&)>& unlisted);
  Job select_one(const std::string& name);

  // Carries `order` out for each job, side by side, until all have ended or Ctrl-C. Those that do
  // more than look go into the history.
  void perform(const std::vector<Job>& jobs, const supervisor::Order& order,
               const std::function<void(const supervisor::Ending&)>& on_end);
  // The same for the job in `order`. It must succeed.
  supervisor::Ending perform(const supervisor::Order& order);
  // Looks at each of the command's jobs, and shows the results in the jobs' order. A log job
  // has one for each of its tables.
  Exit look_at_jobs(const std::string& command,
                    const std::function<Exit(const Job&, const Json&)>& show);

  // Puts a job that could not even start into the history.
  supervisor::Ending record_failure(const std::string& job, const Failure& failure);
  // The same for those whose tables select() has not found again.
  void record_vanished_jobs();

  state::Store& store();

 private:
  void bind_plugins(Plugins plugins, config::Diagnostics& diagnostics);
  void record(const supervisor::Ending& ending);
  void announce(const supervisor::Runner& runner);
  void keep_announcing(const supervisor::Runner& runner);
  void run_loop();

  const Arguments* arguments_;
  asio::io_context loop_{1};
  config::Config config_;
  std::optional<state::Store> store_;
  std::unique_ptr<supervisor::Child> spare_;
  std::map<const config::TablePattern*, std::vector<TableInfo>> listed_;
  state::Announcements announcements_;
  asio::steady_timer next_announcement_{loop_};
};

// The result itself, unless it is a log job's.
Json table_results(const Json& result);

// Asks every plugin on the path what it is, and warns of files that are none.
supervisor::Survey survey_all_plugins(const config::Config& config);

std::vector<TableInfo> list_tables(asio::io_context& loop, const config::Config& config,
                                   const Connection& connection);

[[noreturn]] void quit_for_unknown_job(const std::string& name, const Names& known);

}  // namespace floodmark::cli
