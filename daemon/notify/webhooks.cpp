#include "notify/webhooks.hpp"

#include "notify/message.hpp"
#include "support/log.hpp"

namespace floodmark::notify {
namespace {

constexpr Duration kFirstPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::minutes(5);
constexpr int64_t kLongestRetryAfterSeconds = 3600;

std::map<std::string, Outbox> parse_outboxes(const std::string& stored) {
  if (stored.empty()) return {};
  return Json::parse(stored).get<std::map<std::string, Outbox>>();
}

std::string refusal_text(const std::string& webhook, const Outbox& outbox) {
  return "notify." + webhook +
         " did not take its message, which is kept for another try: " + outbox.refusal;
}

}  // namespace

Webhooks::Webhooks(boost::asio::io_context& loop, const std::string& stored,
                   std::function<void(std::string)> store)
    : loop_(&loop), store_(std::move(store)), stored_(stored), outboxes_(parse_outboxes(stored)) {}

Webhooks::~Webhooks() {
  for (const auto& [name, delivery] : deliveries_) {
    if (delivery.post) delivery.post->stop({});
  }
}

void Webhooks::store() {
  const std::string now = to_line(outboxes_);
  if (std::exchange(stored_, now) != now) store_(now);
}

void Webhooks::update(const std::vector<Webhook>& webhooks, const Healths& jobs) {
  const Time now = current_time();
  for (const Webhook& webhook : webhooks) {
    Outbox& outbox = outboxes_[webhook.name];
    outbox.observe(webhook, jobs, now);
    const Delivery& delivery = deliveries_[webhook.name];
    const std::optional<Time> due = outbox.due(webhook);
    if (due && !delivery.post && now >= std::max(*due, delivery.not_before)) post(webhook);
  }
  store();
}

bool Webhooks::has_no_failure() const {
  return std::ranges::all_of(deliveries_,
                             [](const auto& entry) { return entry.second.pause == Duration(0); });
}

void Webhooks::post(const Webhook& webhook) {
  const std::vector<Notice> notices = outboxes_[webhook.name].next_message();
  deliveries_[webhook.name].post =
      supervisor::Process::start(*loop_,
                                 {.command = "post",
                                  .arguments = message_for(notices),
                                  .connections = {{.url = webhook.url}},
                                  .plugin_path = supervisor::plugin_path({})},
                                 {}, nullptr,
                                 [this, alive = std::weak_ptr(lifetime_), name = webhook.name,
                                  count = notices.size()](const supervisor::Answer& answer) {
                                   if (!alive.expired()) end_post(name, count, answer);
                                 });
}

void Webhooks::end_post(const std::string& name, size_t notices, const supervisor::Answer& answer) {
  Delivery& delivery = deliveries_[name];
  const int status = answer.failure ? 0 : answer.result.at("status").get<int>();
  if (status / 100 == 2) {
    delivery = {};
    outboxes_[name].delivered(notices);
    store();
    return;
  }
  const std::chrono::seconds asked(
      answer.failure ? 0
                     : std::min(answer.result.at("retry_after_seconds").get<int64_t>(),
                                kLongestRetryAfterSeconds));
  const Duration pause = std::clamp(2 * delivery.pause, kFirstPause, kLongestPause);
  delivery = {nullptr, current_time() + std::max<Duration>(pause, asked), pause};
  Outbox& outbox = outboxes_[name];
  outbox.refusal =
      answer.failure ? answer.failure->text() : "it answered with status " + std::to_string(status);
  store();
  log::warn("", refusal_text(name, outbox));
}

Names refusals(const std::vector<Webhook>& webhooks, const std::string& stored) {
  std::map<std::string, Outbox> outboxes = parse_outboxes(stored);
  Names texts;
  for (const Webhook& webhook : webhooks) {
    const Outbox& outbox = outboxes[webhook.name];
    if (!outbox.refusal.empty()) texts.push_back(refusal_text(webhook.name, outbox));
  }
  return texts;
}

}  // namespace floodmark::notify
