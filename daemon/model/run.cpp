#include "model/run.hpp"

#include <algorithm>

namespace floodmark {

Counts& Counts::operator+=(const Counts& more) {
  rows_read += more.rows_read;
  rows_written += more.rows_written;
  rows_deleted += more.rows_deleted;
  rows_rejected += more.rows_rejected;
  late_rows += more.late_rows;
  bytes_read += more.bytes_read;
  rows_replicated += more.rows_replicated;
  cells_guarded += more.cells_guarded;
  for (size_t i = 0; i < rows_mended.size(); ++i) rows_mended.at(i) += more.rows_mended.at(i);
  return *this;
}

Failure Failure::of(const Error& error) {
  return {error.error_class(), error.what(), error.hint()};
}

bool Failure::is_worth_retrying() const {
  return error_class == ErrorClass::transient || error_class == ErrorClass::fenced ||
         error_class == ErrorClass::outcome_unknown;
}

std::string Failure::text() const {
  if (hint.empty()) return message;
  return message + (message.ends_with('.') ? " Hint: " : ". Hint: ") + hint;
}

std::string_view to_string(RunStatus status) {
  switch (status) {
    case RunStatus::succeeded: return "succeeded";
    case RunStatus::failed: return "failed";
    case RunStatus::cancelled: return "cancelled";
  }
  return "";
}

std::optional<FileRecord> RunRecord::failed_file() const {
  if (status != RunStatus::failed || !standing || standing->waiting.next_file.empty())
    return std::nullopt;
  return FileRecord{standing->waiting.next_file, standing->waiting.since};
}

void JobStatus::absorb(const RunRecord& run) {
  changed = std::max(changed, run.started + run.duration);
  if (run.verify_differences) {
    verify_differences = *run.verify_differences;
    // Rows that are set aside differ too.
    drifted_rows =
        std::max<int64_t>(verify_differences - run.standing.value_or(standing).rejected_rows, 0);
  }
  if (run.proved_equal_at) drifted_rows = 0;
  proved_equal_at = std::max(proved_equal_at, run.proved_equal_at);
  if (run.action != "run") {
    // What stops a verify for good, such as a sink table that is gone, is the job's trouble too.
    if (run.action == "verify" && run.failure && run.failure->error_class == ErrorClass::permanent)
      failure = run.failure;
    if (!run.standing) return;
    standing.rejected_rows = run.standing->rejected_rows;
    standing.rows_without_parent = run.standing->rows_without_parent;
    return;
  }
  if (run.standing) standing = *run.standing;
  if (run.status == RunStatus::cancelled) {
    standing.caught_up = false;
    return;
  }
  last_started = run.started;
  failure = run.failure;
  blocked_by = run.blocked_by;
  if (run.status != RunStatus::succeeded) return;
  last_success = run.started + run.duration;
  if (standing.caught_up) caught_up_at = run.started;
}

void JobStatus::absorb_kill(Time last_seen) {
  if (changed >= last_seen) return;
  changed = last_seen;
  standing.caught_up = false;
  standing.notices = {"its last run did not end: floodmark was killed, or lost the state store"};
}

}  // namespace floodmark
