#include "notify/outbox.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace floodmark::notify {
namespace {

constexpr int kMostNoticesOfAJob = 20;
constexpr size_t kMostNameBytes = 4000;  // Teams takes 28 kB, and each name stands three times
constexpr size_t kMostNotices = 100;
constexpr int kLongestWaitInGroupWaits = 6;

bool is_about(const Webhook& webhook, const std::string& job) {
  return webhook.jobs.empty() || std::ranges::any_of(webhook.jobs, [&](const std::string& pattern) {
           return job == pattern || job.starts_with(pattern + ".") ||
                  ::fnmatch(pattern.c_str(), job.c_str(), 0) == 0;
         });
}

// A pattern stands among the jobs only while its tables cannot be listed.
bool has_become_its_tables(const std::string& pattern, const Healths& jobs) {
  const auto first = jobs.lower_bound(pattern + ".");
  return !jobs.contains(pattern) && first != jobs.end() && first->first.starts_with(pattern + ".");
}

}  // namespace

FLOODMARK_DEFINE_WHOLE_JSON(Notice, job, state, needs_attention, reason, time)
FLOODMARK_DEFINE_WHOLE_JSON(Outbox, told, ailing_since, waiting, refusal)

void Outbox::observe(const Webhook& webhook, const Healths& jobs, Time now) {
  std::erase_if(told, [&](const auto& entry) {
    if (!has_become_its_tables(entry.first, jobs)) return false;
    waiting.push_back({entry.first, "ok", false, "", now});
    return true;
  });
  for (const auto& [job, health] : jobs) {
    if (!is_about(webhook, job)) continue;
    const std::string state(to_string(health.state));
    if (!health.needs_attention()) {
      // Whether it still meets the lock or the error shows only once it has run.
      const bool is_untried = health.state == JobState::queued || health.state == JobState::running;
      if (is_untried && told.contains(job) && (told[job] == "blocked" || told[job] == "retrying"))
        continue;
      ailing_since.erase(job);
      if (told.erase(job) > 0) waiting.push_back({job, state, false, "", now});
      continue;
    }
    const bool has_lasted =
        now - ailing_since.try_emplace(job, now).first->second >= webhook.patience;
    // Of later states, only that it has begun to fail is news.
    const auto before = told.find(job);
    const bool is_news = before == told.end()
                             ? health.need == Need::person || has_lasted
                             : health.state == JobState::failing && before->second != state;
    if (is_news || before != told.end()) told[job] = state;
    if (!is_news) continue;
    waiting.push_back({job, state, true, health.reason, now});
  }
}

std::optional<Time> Outbox::due(const Webhook& webhook) const {
  if (waiting.empty()) return std::nullopt;
  return std::min(waiting.back().time + webhook.group_wait,
                  waiting.front().time + kLongestWaitInGroupWaits * webhook.group_wait);
}

std::vector<Notice> Outbox::next_message() {
  std::map<std::string, int> left;
  for (const Notice& notice : waiting) ++left[notice.job];
  std::erase_if(waiting,
                [&](const Notice& notice) { return left[notice.job]-- > kMostNoticesOfAJob; });
  std::vector<Notice> message;
  size_t bytes = 0;
  for (const Notice& notice : waiting) {
    if (bytes > kMostNameBytes || message.size() == kMostNotices) break;
    bytes += notice.job.size();
    message.push_back(notice);
  }
  return message;
}

void Outbox::delivered(size_t notices) {
  refusal.clear();
  waiting.erase(waiting.begin(), waiting.begin() + static_cast<ptrdiff_t>(notices));
}

}  // namespace floodmark::notify
