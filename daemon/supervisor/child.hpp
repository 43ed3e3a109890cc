#pragma once

#include <sys/types.h>

#include "support/descriptor.hpp"

namespace floodmark::supervisor {

// A worker process from its start, while it still waits for its request, until it is reaped.
class Child {
 public:
  // `label` ends its command line. Throws if the system has no room for it.
  explicit Child(std::string label);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { reap(); }

  // Lets it begin, and hands over the pipe of its events.
  Descriptor ask(std::string_view request);
  void signal(int number) const;
  // Kills it if it still runs. Returns the status of waitpid().
  int reap();

 private:
  Descriptor request_;
  Descriptor events_;
  pid_t pid_ = 0;
};

}  // namespace floodmark::supervisor
