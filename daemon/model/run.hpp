#pragma once

// What runs report, and what the state store keeps of them.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "floodmark/error.hpp"
#include "floodmark/names.hpp"
#include "support/time.hpp"

namespace floodmark {

// Why reconciling wrote a row. Stored as a number.
enum class MendCause {
  columns,    // one was added, renamed or retyped
  table,      // it was rewritten, refilled or repartitioned, or is in another database
  step_back,  // of the source's clock or sequence
  late_rows,  // the job is best effort
  schedule,   // of `verify` or `deletes`
  log_gap,    // the source's log no longer has some of its changes, or does not show them
};
inline constexpr std::array kMendCauses{"columns",   "table",    "step_back",
                                        "late_rows", "schedule", "log_gap"};

struct Counts {
  int64_t rows_read = 0;
  int64_t rows_written = 0;
  int64_t rows_deleted = 0;
  int64_t rows_rejected = 0;
  int64_t late_rows = 0;
  int64_t bytes_read = 0;
  int64_t rows_replicated = 0;  // of a source that says what each row does
  int64_t cells_guarded = 0;    // by the sink, so that a spreadsheet does not run them
  std::array<int64_t, kMendCauses.size()> rows_mended{};  // of those written, by MendCause

  Counts& operator+=(const Counts& more);
};

// A source's file, and what its rows did.
struct FileRecord {
  std::string name;
  std::optional<Time> arrived;
  std::optional<Time> applied;
  int64_t inserts = 0;
  int64_t updates = 0;
  int64_t upserts = 0;
  int64_t deletes = 0;
  int64_t duplicate_inserts = 0;
  int64_t rejected = 0;
};

// Files that are not yet applied, or that a sink's consumer has not yet taken.
struct Waiting {
  int64_t files = 0;
  std::optional<Time> since;
  std::string next_file;  // of the source; empty unless one is ready
};

struct WindowRecord {
  std::string from;  // the watermark before and after
  std::string to;
  Counts counts;
  Duration duration{0};
  std::optional<FileRecord> file;
};

// An Error that can be stored and sent.
struct Failure {
  ErrorClass error_class = ErrorClass::permanent;
  std::string message;
  std::string hint;

  static Failure of(const Error& error);
  Error error() const { return {error_class, message, hint}; }
  bool is_worth_retrying() const;
  // The message and the hint, on one line.
  std::string text() const;
};

// A copy of a job's position, for display.
struct SyncStatus {
  std::optional<std::string> watermark;
  std::optional<Time> watermark_time;
  std::optional<std::string> floor;
  int64_t tail_rows = 0;
  int64_t rejected_rows = 0;
  bool caught_up = true;
  std::string floor_holder;  // the transaction that keeps the floor from rising
  Names notices;
  Waiting waiting;
  std::optional<MendCause> reconciling;  // all rows must still be compared, for this cause
  int64_t rows_without_parent = 0;       // of those that are rejected; each run tries them again
};

enum class RunStatus { succeeded, failed, cancelled };

std::string_view to_string(RunStatus status);

struct RunRecord {
  std::string job;
  std::string action = "run";  // or backfill, verify, retry
  RunStatus status = RunStatus::succeeded;
  Time started;
  Duration duration{0};
  int attempts = 0;
  Counts counts;
  int64_t window_count = 0;
  std::vector<WindowRecord> windows;   // the last of them
  std::optional<SyncStatus> standing;  // empty if it never saw the checkpoint
  std::optional<int64_t> verify_differences;
  std::optional<Failure> failure;
  std::string host;                     // "name:pid", if the state store is shared
  std::optional<Time> proved_equal_at;  // when a comparison began that left no difference
  std::string blocked_by;               // the job in its `after` that kept it from starting

  // The source's file at which the run failed.
  std::optional<FileRecord> failed_file() const;
};

// What is known of a job after all its runs so far.
struct JobStatus {
  SyncStatus standing;
  std::optional<Time> last_started;
  std::optional<Time> last_success;
  std::optional<Time> caught_up_at;  // when the last run that caught up began
  std::optional<Time> next_run;
  std::optional<Failure> failure;  // of the last run
  int64_t verify_differences = 0;
  std::optional<Time> proved_equal_at;
  int64_t drifted_rows = 0;  // of the differences, those that were not mended
  std::string blocked_by;    // of the last run
  Time changed;              // when the last command ended that had a say in this

  void absorb(const RunRecord& run);
  // For a run that left no record, and was last seen at that time.
  void absorb_kill(Time last_seen);
};

// A command on a job that has begun and not yet ended.
struct Activity {
  enum class Phase { queued, running, retrying, waiting_for_jobs, waiting_for_lock };

  Phase phase = Phase::queued;
  std::string action = "run";  // as in RunRecord
  Time since;                  // of the attempt, or of the wait for one
  std::string blocker;         // the jobs, or the holder of the lock
  int attempts = 0;
  std::optional<Failure> failure;  // of the last attempt, unless this one has got further
  int64_t rows_read = 0;
  int64_t rows_expected = -1;
  std::optional<Time> caught_up_at;  // of a stream
  std::optional<std::string> watermark;
};

// By job.
using Activities = std::map<std::string, Activity>;

}  // namespace floodmark
