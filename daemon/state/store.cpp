#include "state/store.hpp"

#include <filesystem>

#include "floodmark/strings.hpp"
#include "model/json.hpp"
#include "state/layout.hpp"

namespace floodmark::state {
namespace {

template <typename T>
T parse(const Value& text) {
  return Json::parse(text.bytes).get<T>();
}

// Quotes within a text are escaped in a record, so only its own keys match.
constexpr const char* kHasFiles =
    R"((record LIKE '%"arrived":%' OR record NOT LIKE '%"next_file":""%' AND)"
    R"( record LIKE '%"next_file":%'))";

std::vector<RunRecord> read_runs(Sql& sql, const std::string& condition, const std::string& job,
                                 int64_t limit) {
  std::vector<RunRecord> records;
  for (const Row& row :
       sql.query("SELECT record FROM runs WHERE job = ?" + condition + " ORDER BY id DESC LIMIT ?",
                 {Value::text(job), Value::integer(limit)})) {
    records.push_back(parse<RunRecord>(row[0]));
  }
  return records;
}

Value milliseconds_of(Time time) { return Value::integer(time.time_since_epoch().count()); }

// A host that was frozen or cut off reports its last run after another has made newer ones.
bool is_overtaken(const RunRecord& run, const JobStatus& status) {
  return !run.host.empty() && status.last_started > run.started &&
         status.last_started <= current_time();
}

Names jobs_run_by(const Presence& process) {
  Names jobs;
  for (const auto& [job, activity] : process.activities) {
    if (activity.action == "run" && activity.attempts > 0) jobs.push_back(job);
  }
  return jobs;
}

}  // namespace

Store::Store(const StateAddress& address, std::unique_ptr<Sql> sql) : sql_(std::move(sql)) {
  prepare_layout(*sql_, address);
}

bool Store::exists(const StateAddress& address) {
  std::error_code unreachable;
  return address.is_shared() || std::filesystem::exists(address.file, unreachable);
}

template <typename Change>
void Store::change_status(const std::string& job, const Change& change) {
  // Reads the row, and locks it even if it is new.
  const auto stored = sql_->query(
      "INSERT INTO jobs VALUES (?, '{}') ON CONFLICT (name) DO UPDATE SET status = jobs.status"
      " RETURNING status",
      {Value::text(job)});
  auto status = parse<JobStatus>(stored.at(0).at(0));
  change(status);
  sql_->execute("UPDATE jobs SET status = ? WHERE name = ?",
                {Value::text(to_line(status)), Value::text(job)});
}

void Store::record(const News& news) {
  // In the order of the names, so that two hosts never wait for each other's rows.
  std::map<std::string, std::vector<const RunRecord*>> by_job;
  for (const auto& [job, time] : news.next_runs) by_job[job];
  for (const RunRecord& run : news.runs) by_job[run.job].push_back(&run);
  sql_->begin_write();
  complete_transaction(*sql_, [&] {
    for (const auto& entry : by_job) {
      const std::string& job = entry.first;
      change_status(job, [&](JobStatus& status) {
        if (news.next_runs.contains(job)) status.next_run = news.next_runs.at(job);
        for (const RunRecord* run : entry.second) {
          if (!is_overtaken(*run, status)) status.absorb(*run);
          sql_->execute(
              "INSERT INTO runs (job, started_ms, record) VALUES (?, ?, ?)",
              {Value::text(job), milliseconds_of(run->started), Value::text(to_line(*run))});
        }
      });
    }
  });
}

bool Store::is_recorded(const RunRecord& run) {
  return !sql_->query(
                  "SELECT 1 FROM runs WHERE job = ? AND started_ms = ? AND record = ?",
                  {Value::text(run.job), milliseconds_of(run.started), Value::text(to_line(run))})
              .empty();
}

std::vector<RunRecord> Store::runs(const std::string& job, int64_t limit) {
  return read_runs(*sql_, "", job, limit);
}

std::vector<RunRecord> Store::runs_with_files(const std::string& job, int64_t limit) {
  return read_runs(*sql_, std::string(" AND ") + kHasFiles, job, limit);
}

void Store::trim(const std::string& job, const Retention& retention, Time now) {
  constexpr int64_t kRunsAtOnce = 2000;  // others wait for the store meanwhile
  const Value name = Value::text(job);
  const auto find_id = [&](const std::string& rest, const Value& parameter) {
    const auto found = sql_->query("SELECT id FROM runs WHERE job = ? " + rest, {name, parameter});
    return found.empty() ? 0 : found[0][0].whole;
  };
  const auto id_from_the_end = [&](int64_t place) {
    return find_id("ORDER BY id DESC LIMIT 1 OFFSET ?", Value::integer(place));
  };
  const int64_t first_young =
      find_id("AND started_ms >= ? ORDER BY id LIMIT 1", milliseconds_of(now - retention.max_age));
  const int64_t first_in_time = first_young > 0 ? first_young : id_from_the_end(0);
  const int64_t first_kept = std::max(id_from_the_end(retention.max_runs - 1), first_in_time);
  const std::string has_files = kHasFiles;
  const int64_t first_with_files =
      first_kept == first_in_time
          ? first_kept
          : std::max(find_id("AND " + has_files + " ORDER BY id DESC LIMIT 1 OFFSET ?",
                             Value::integer(retention.max_runs - 1)),
                     first_in_time);
  const std::string oldest = "SELECT id FROM runs WHERE job = ? AND id < ? AND (id < ? OR NOT " +
                             has_files + ") ORDER BY id LIMIT ?";
  const Row parameters{name, Value::integer(first_kept), Value::integer(first_with_files),
                       Value::integer(kRunsAtOnce)};
  while (!sql_->query(oldest, parameters).empty())
    sql_->execute("DELETE FROM runs WHERE id IN (" + oldest + ")", parameters);
}

std::map<std::string, JobStatus> Store::statuses() {
  std::map<std::string, JobStatus> by_job;
  for (const Row& row : sql_->query("SELECT name, status FROM jobs", {}))
    by_job.emplace(row[0].bytes, parse<JobStatus>(row[1]));
  return by_job;
}

std::map<std::string, JobStatus> Store::statuses(const Names& jobs) {
  constexpr size_t kJobsAtOnce = 500;
  std::map<std::string, JobStatus> by_job;
  for (auto next = jobs.begin(); next != jobs.end();) {
    Row names;
    while (next != jobs.end() && names.size() < kJobsAtOnce) names.push_back(Value::text(*next++));
    const std::string list = join(Names(names.size(), "?"));
    for (const Row& row :
         sql_->query("SELECT name, status FROM jobs WHERE name IN (" + list + ")", names))
      by_job.emplace(row[0].bytes, parse<JobStatus>(row[1]));
  }
  return by_job;
}

void Store::set_standing(const std::string& job, const SyncStatus& standing) {
  sql_->begin_write();
  complete_transaction(*sql_, [&] {
    change_status(job, [&](JobStatus& status) {
      status.standing = standing;
      status.drifted_rows = 0;
    });
  });
}

void Store::forget(const std::string& job) {
  sql_->begin_write();
  complete_transaction(*sql_, [&] {
    for (const std::string rows : {"jobs WHERE name", "runs WHERE job", "notes WHERE job"})
      sql_->execute("DELETE FROM " + rows + " = ?", {Value::text(job)});
  });
}

// Activities first: a run leaves them only after its record is written.
Facts Store::facts() {
  std::map<std::string, Presence> others = all_others(*sql_);
  Facts facts{statuses(), {}, paused_jobs()};
  for (auto& [note, process] : others) {
    if (process.is_alive()) {
      facts.activities.merge(process.activities);
      continue;
    }
    for (const std::string& job : jobs_run_by(process)) {
      const auto status = facts.statuses.find(job);
      if (status != facts.statuses.end()) status->second.absorb_kill(process.announced);
    }
  }
  return facts;
}

void Store::announce(const Presence& presence) {
  state::announce(*sql_, presence);
  if (!presence.is_empty()) return;
  for (const auto& other : all_others(*sql_)) {
    const Presence& process = other.second;
    if (process.is_alive()) continue;
    sql_->begin_write();
    complete_transaction(*sql_, [&] {
      for (const auto& [job, known] : statuses(jobs_run_by(process)))
        change_status(job, [&](JobStatus& status) { status.absorb_kill(process.announced); });
      remove_presence(*sql_, other.first);
    });
  }
}

std::set<std::string> Store::paused_jobs() {
  std::set<std::string> jobs;
  for (const Row& row : sql_->query("SELECT job FROM notes WHERE name = 'paused'", {}))
    jobs.insert(row[0].bytes);
  return jobs;
}

void Store::set_paused(const std::string& job, bool paused) {
  if (paused) {
    keep(job, "paused", "");
  } else {
    sql_->execute("DELETE FROM notes WHERE job = ? AND name = 'paused'", {Value::text(job)});
  }
}

std::string Store::recall(const std::string& job, const std::string& note) {
  auto found = sql_->query("SELECT bytes FROM notes WHERE job = ? AND name = ?",
                           {Value::text(job), Value::text(note)});
  return found.empty() ? "" : std::move(found[0][0].bytes);
}

void Store::keep(const std::string& job, const std::string& note, const std::string& bytes) {
  Row row{Value::text(job), Value::text(note)};
  row.push_back(Value::binary(bytes));
  sql_->execute(
      "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT (job, name) DO UPDATE SET bytes = "
      "excluded.bytes",
      row);
}

}  // namespace floodmark::state
