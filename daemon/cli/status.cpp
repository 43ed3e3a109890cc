#include "cli/commands.hpp"
#include "cli/known_jobs.hpp"
#include "cli/notices.hpp"
#include "cli/output.hpp"
#include "cli/pipelines.hpp"
#include "cli/workspace.hpp"
#include "floodmark/strings.hpp"
#include "model/views.hpp"

namespace floodmark::cli {
namespace {

std::string progress_of(const Json& activity) {
  std::string text = cell(activity.at("rows_read")) + " rows read, " +
                     cell(activity.at("rows_per_second")) + " a second";
  const Json& left = activity.at("seconds_left");
  if (left.is_null()) return text;
  return text + ", about " + format_duration(std::chrono::seconds(1 + left.get<int64_t>())) +
         " left";
}

Names remarks_on(const Json& job, const JobStatus& status) {
  const SyncStatus& standing = status.standing;
  Names remarks = standing.notices;
  const Json& reason = job.at("reason");
  if (!reason.is_null() && !contains(remarks, cell(reason)))
    remarks.insert(remarks.begin(), cell(reason));
  if (const Json& activity = job.at("activity");
      !activity.is_null() && activity.at("phase") == "running")
    remarks.push_back(progress_of(activity));
  if (!standing.floor_holder.empty()) {
    remarks.push_back("the floor is held by " + standing.floor_holder + ", with " +
                      std::to_string(standing.tail_rows) + " rows in the tail");
  }
  if (standing.rejected_rows > 0 && job.at("state") != "rejected") {
    remarks.push_back(std::to_string(standing.rejected_rows) +
                      " rows are set aside; see `floodmark rejected`");
  }
  return remarks;
}

// Returns whether any needs attention.
bool print_job_status(const Arguments& arguments, Workspace& workspace, const Names& names) {
  const KnownJobs known = known_jobs(workspace, names);
  const Time now = current_time();
  std::vector<Names> rows{
      {"JOB", "STATE", "WATERMARK", "LAG", "TAIL", "LAST SUCCESS", "PROVED EQUAL", "NEXT RUN"}};
  Names remarks;
  bool needs_attention = false;
  for (const Job& job : known.jobs) {
    const Json json = view::job_status(job, known.facts, now);
    const JobStatus status = status_of(job.name, known.facts);
    needs_attention = needs_attention || json.at("needs_attention").get<bool>();
    if (arguments.has("--json")) print_json(json);
    rows.push_back(
        {job.name, cell(json["state"]), cell(json["watermark"]),
         status.caught_up_at ? format_duration(now - *status.caught_up_at) : "-",
         cell(json["tail_rows"]), from_now(status.last_success, now),
         from_now(status.proved_equal_at, now),
         known.facts.paused.contains(job.name) ? "paused" : from_now(status.next_run, now)});
    for (const std::string& remark : remarks_on(json, status))
      remarks.push_back(job.name + ": " + remark);
  }
  if (arguments.has("--json")) return needs_attention;
  print_table(rows);
  if (!remarks.empty()) print("");
  for (const std::string& remark : remarks) print(remark);
  return needs_attention;
}

Exit status(const Arguments& arguments) {
  Workspace workspace(arguments, Workspace::Plugins::unneeded);
  Names names = arguments.all("JOB");
  const auto pipelines = Pipelines(workspace.config()).take_named(names);
  const config::Config& config = workspace.config();
  const bool has_only_pipelines =
      config.jobs.empty() && config.patterns.empty() && !pipelines.empty();
  bool needs_attention = false;
  if (!names.empty() || (!arguments.has("JOB") && !has_only_pipelines)) {
    needs_attention = print_job_status(arguments, workspace, names);
    if (!pipelines.empty() && !arguments.has("--json")) print("");
  }
  print_pipeline_status(arguments, pipelines);
  warn_of_unsent_notices(workspace);
  return needs_attention && arguments.has("--check") ? Exit::failed : Exit::success;
}

}  // namespace

Command status_command() {
  return {"status",
          "Show each job's state, position, lag and next run",
          "status --check",
          {job_arguments(),
           {Parameter::Kind::flag, "--check", "Exit with 1 if a job needs attention"},
           json_flag()},
          status};
}

}  // namespace floodmark::cli
