#include "worker/stop_signal.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

namespace floodmark::worker {
namespace {

// Signals belong to the process, so this does too.
struct Listener {
  std::mutex mutex;
  std::function<void()> cancel;
  bool is_told = false;
};

Listener& listener() {
  static Listener only;
  return only;
}

void await_stop(sigset_t signals) {
  int signal = 0;
  ::sigwait(&signals, &signal);
  std::unique_lock lock(listener().mutex);
  listener().is_told = true;
  if (listener().cancel) {
    listener().cancel();
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  ::_exit(EXIT_FAILURE);
}

}  // namespace

void listen_for_stop() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(await_stop, signals).detach();
}

bool is_told_to_stop() {
  const std::lock_guard lock(listener().mutex);
  return listener().is_told;
}

OnStop::OnStop(std::function<void()> cancel) {
  const std::lock_guard lock(listener().mutex);
  listener().cancel = std::move(cancel);
}

OnStop::~OnStop() {
  const std::lock_guard lock(listener().mutex);
  listener().cancel = nullptr;
}

}  // namespace floodmark::worker
