#pragma once

#include <functional>

namespace floodmark::worker {

// From here on SIGTERM ends the process: at once, or with an OnStop in place after a moment in
// which its work can be cancelled on the servers. Call it before any thread is started.
void listen_for_stop();
bool is_told_to_stop();

// While it lives, SIGTERM calls `cancel` on another thread. There is one at a time.
class OnStop {
 public:
  explicit OnStop(std::function<void()> cancel);
  OnStop(const OnStop&) = delete;
  OnStop& operator=(const OnStop&) = delete;
  ~OnStop();
};

}  // namespace floodmark::worker
