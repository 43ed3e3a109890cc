#pragma once

#include "notify/outbox.hpp"
#include "supervisor/process.hpp"

namespace floodmark::notify {

// The note, of no job, in which the state store keeps the outboxes.
inline constexpr const char* kOutboxNote = "notices";

// Posts notices, each webhook's in order and through workers, so that none can hold up the loop.
// A notice leaves its outbox only when its webhook has accepted it.
class Webhooks {
 public:
  // `stored` is what `store` was last given, here or in another process.
  Webhooks(boost::asio::io_context& loop, const std::string& stored,
           std::function<void(std::string)> store);
  Webhooks(const Webhooks&) = delete;
  Webhooks& operator=(const Webhooks&) = delete;
  // Ends the posts in progress. Their notices stay stored.
  ~Webhooks();

  // Notes what has changed, and starts the posts that are due. Call it often.
  void update(const std::vector<Webhook>& webhooks, const Healths& jobs);
  // Whether each webhook has taken its last message.
  bool has_no_failure() const;

 private:
  struct Delivery {
    std::shared_ptr<supervisor::Process> post;
    Time not_before;
    Duration pause{0};
  };

  void post(const Webhook& webhook);
  void end_post(const std::string& name, size_t notices, const supervisor::Answer& answer);
  void store();

  boost::asio::io_context* loop_;
  std::function<void(std::string)> store_;
  std::string stored_;
  std::map<std::string, Outbox> outboxes_;
  std::map<std::string, Delivery> deliveries_;
  std::shared_ptr<bool> lifetime_ = std::make_shared<bool>();
};

// A sentence for each webhook whose last post failed. `stored` is the note of the outboxes.
Names refusals(const std::vector<Webhook>& webhooks, const std::string& stored);

}  // namespace floodmark::notify
