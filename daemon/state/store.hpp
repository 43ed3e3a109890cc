#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/health.hpp"
#include "model/retention.hpp"
#include "state/presence.hpp"
#include "state/sql.hpp"

namespace floodmark::state {

// What is written to the store in one transaction.
struct News {
  std::vector<RunRecord> runs;
  std::map<std::string, std::optional<Time>> next_runs;  // by job

  bool empty() const { return runs.empty() && next_runs.empty(); }
};

// The state store: history, each job's status, and its notes. Positions are in the sinks, so
// losing it loses no row. Several processes may use it at once.
class Store {
 public:
  // Creates it if it is absent. Refuses one of a newer layout.
  explicit Store(const StateAddress& address)
      : Store(address, connect(address, Purpose::history)) {}
  Store(const StateAddress& address, std::unique_ptr<Sql> sql);

  // False for a file that was not created yet.
  static bool exists(const StateAddress& address);

  // Adds the runs to the history, and brings the jobs' statuses up to date.
  void record(const News& news);
  bool is_recorded(const RunRecord& run);
  // Newest first.
  std::vector<RunRecord> runs(const std::string& job, int64_t limit);
  // The same for those that loaded a file, or failed at one.
  std::vector<RunRecord> runs_with_files(const std::string& job, int64_t limit);
  // Removes the runs that are past the retention, but never the job's last. Runs with files are
  // counted apart, so that idle ones do not push them out.
  void trim(const std::string& job, const Retention& retention, Time now);

  std::map<std::string, JobStatus> statuses();
  std::map<std::string, JobStatus> statuses(const Names& jobs);
  void set_standing(const std::string& job, const SyncStatus& standing);
  // Removes all that it has of the job.
  void forget(const std::string& job);
  // With the activities of all other processes, and the runs that dead ones did not end.
  Facts facts();
  // Tells other processes what this one does. When that is nothing, it clears up after dead ones.
  void announce(const Presence& presence);

  std::set<std::string> paused_jobs();
  void set_paused(const std::string& job, bool paused);

  std::string recall(const std::string& job, const std::string& note);
  void keep(const std::string& job, const std::string& note, const std::string& bytes);

  Sql& sql() { return *sql_; }

 private:
  template <typename Change>
  void change_status(const std::string& job, const Change& change);

  std::unique_ptr<Sql> sql_;
};

}  // namespace floodmark::state
