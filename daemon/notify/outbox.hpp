#pragma once

#include "model/health.hpp"
#include "model/webhook.hpp"
#include "support/json.hpp"

namespace floodmark::notify {

// That a job has begun to need a person, or no longer does.
struct Notice {
  std::string job;
  std::string state;
  bool needs_attention = false;
  std::string reason;
  Time time;
};

using Healths = std::map<std::string, Health>;

// What one webhook has been told, and what it has yet to be. It does no I/O, and the caller tells
// the time.
struct Outbox {
  std::map<std::string, std::string> told;   // the state of each job that needs a person
  std::map<std::string, Time> ailing_since;  // of trouble that may yet pass by itself
  std::vector<Notice> waiting;
  std::string refusal;  // why the last post failed, if it did

  // Adds a notice for each change.
  void observe(const Webhook& webhook, const Healths& jobs, Time now);
  // When the waiting notices should go: once no other has joined them for a while.
  std::optional<Time> due(const Webhook& webhook) const;
  // The first of them, as many as fit one message. It drops a job's oldest, where very many wait.
  std::vector<Notice> next_message();
  void delivered(size_t notices);
};

FLOODMARK_DECLARE_JSON(Outbox);

}  // namespace floodmark::notify
