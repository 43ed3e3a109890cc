#include "cli/notices.hpp"

#include <thread>

#include "cli/known_jobs.hpp"
#include "model/secret.hpp"
#include "notify/webhooks.hpp"
#include "state/job_lock.hpp"
#include "state/presence.hpp"

namespace floodmark::cli {
namespace {

void update_webhooks(Workspace& workspace) {
  const StateAddress& address = workspace.config().daemon.state;
  state::Store& store = workspace.store();
  if (std::ranges::any_of(state::other_processes(store.sql()), &state::Presence::sends_notices))
    return;
  // No job has an empty name, so this lock is the outboxes' alone.
  std::optional<Descriptor> lock;
  const auto takes_lock = [&] {
    if (address.is_shared()) return state::try_lock_job(store.sql(), "");
    return (lock = state::try_lock_job(address.file, "")).has_value();
  };
  constexpr int kMostTries = 250;  // for longer than another's post can take
  for (int tries = 0; !takes_lock(); ++tries) {
    if (tries == kMostTries)
      throw Error(ErrorClass::transient, "another process is still sending its own");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

  const KnownJobs known = known_jobs(workspace, {});
  notify::Healths healths;
  for (const Job& job : known.jobs) healths[job.name] = health_of(job, known.facts, current_time());
  std::vector<Webhook> at_once = workspace.config().webhooks;
  for (Webhook& webhook : at_once) webhook.group_wait = Duration(0);
  notify::Webhooks webhooks(
      workspace.loop(), store.recall("", notify::kOutboxNote),
      [&](const std::string& bytes) { store.keep("", notify::kOutboxNote, bytes); });
  do {
    webhooks.update(at_once, healths);
    workspace.loop().restart();
  } while (workspace.loop().run() > 0 && webhooks.has_no_failure());
}

}  // namespace

bool check_webhooks(const config::Config& config) {
  bool are_usable = true;
  for (const Webhook& webhook : config.webhooks) {
    try {
      reveal(webhook.url, "url");
    } catch (const Error& error) {
      log::error("", "notify." + webhook.name + ": " + Failure::of(error).text());
      are_usable = false;
    }
  }
  return are_usable;
}

void warn_of_unsent_notices(Workspace& workspace) {
  const config::Config& config = workspace.config();
  if (config.webhooks.empty() || !state::Store::exists(config.daemon.state)) return;
  const std::string outboxes = workspace.store().recall("", notify::kOutboxNote);
  for (const std::string& text : notify::refusals(config.webhooks, outboxes)) log::warn("", text);
}

void post_notices(Workspace& workspace) {
  if (workspace.config().webhooks.empty()) return;
  try {
    update_webhooks(workspace);
  } catch (const Error& error) {
    log::warn("", std::string("no notice was sent: ") + error.what());
  }
}

}  // namespace floodmark::cli
