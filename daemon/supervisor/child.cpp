#include "supervisor/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "worker/protocol.hpp"

namespace floodmark::supervisor {
namespace {

pid_t spawn_worker(std::string label, const Descriptor& input, const Descriptor& output) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);  // Asio's sockets
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // Ctrl-C is for the parent

  std::string program = "floodmark";
  std::string argument = worker::kWorkerArgument;
  const std::array<char*, 4> argv{program.data(), argument.data(), label.data(), nullptr};
  pid_t pid = 0;
  // Unlike its path, this stays the running version through an upgrade.
  const int code =
      ::posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (code == 0) return pid;
  throw Error(ErrorClass::transient,
              "cannot start a worker: " + std::generic_category().message(code),
              "Lower daemon.max_parallel, or raise the limits on processes and memory.");
}

}  // namespace

// The request is a file in memory: writing it cannot block, and the worker can read it twice.
Child::Child(std::string label)
    : request_(::memfd_create("request", MFD_CLOEXEC), "a worker's request") {
  request_.lock();
  std::array<int, 2> ends{-1, -1};
  const bool has_pipe = ::pipe2(ends.data(), O_CLOEXEC) == 0;
  events_ = Descriptor(has_pipe ? ends[0] : -1, "a pipe to a worker");
  pid_ = spawn_worker(std::move(label), request_, Descriptor(ends[1], "a pipe to a worker"));
}

Descriptor Child::ask(std::string_view request) {
  std::exchange(request_, {}).write(request);  // closing it lifts the lock
  return std::move(events_);
}

void Child::signal(int number) const {
  if (pid_ != 0) ::kill(pid_, number);
}

int Child::reap() {
  int status = 0;
  signal(SIGKILL);
  while (pid_ != 0 && ::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

}  // namespace floodmark::supervisor
