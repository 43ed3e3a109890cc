#include "supervisor/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "floodmark/strings.hpp"
#include "support/asio.hpp"
#include "support/log.hpp"

namespace floodmark::supervisor {
namespace {

constexpr std::chrono::seconds kTimeToStop{3};
constexpr std::chrono::seconds kTimeToLoad{20};

// A connection whose plugin is not known yet stands for it.
std::string name_connectors(const Job& job) {
  Names names;
  for (const Connection* connection : {&job.source.connection, &job.sink.connection}) {
    if (!connection->connector.empty()) {
      names.push_back(connection->connector);
    } else if (!connection->name.empty()) {
      names.push_back("of " + enclose(connection->name));
    }
  }
  return (names.size() == 1 ? "the connector " : "the connectors ") + join(names, " and ");
}

class WorkerProcess final : public Process, public std::enable_shared_from_this<WorkerProcess> {
 public:
  WorkerProcess(asio::io_context& loop, Patience patience, OnEvent on_event, OnEnd on_end)
      : pipe_(loop),
        timer_(loop),
        patience_(patience),
        on_event_(std::move(on_event)),
        on_end_(std::move(on_end)) {}

  void launch(const worker::Request& request, std::unique_ptr<Child> spare) {
    if (request.job) {
      job_ = request.job->name;
      plugins_ = ", with " + name_connectors(*request.job);
    }
    try {
      auto child =
          spare ? std::move(spare) : std::make_unique<Child>(job_.empty() ? request.command : job_);
      pipe_.assign(child->ask(to_line(request)).release());
      child_ = std::move(child);
    } catch (const Error& error) {
      asio::post(timer_.get_executor(), [self = shared_from_this(), failure = Failure::of(error)] {
        self->on_end_({{}, failure});
      });
      return;
    }
    read();
    watch();
  }

  void stop(const Failure& why) override {
    if (!child_ || stopped_for_) return;
    stopped_for_ = why;
    child_->signal(SIGTERM);
    timer_.expires_after(kTimeToStop);
    timer_.async_wait([self = shared_from_this()](const ErrorCode& cancelled) {
      if (!cancelled && self->child_) self->child_->signal(SIGKILL);
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string subject() const {
    const std::string detail = loading_.empty() ? plugins_ : ", while loading " + loading_;
    return "the worker" + detail + (detail.empty() ? "" : ",");
  }

  void watch() {
    const auto stalled = last_sign_ + (loading_.empty() ? patience_.for_a_sign : kTimeToLoad);
    const auto overdue = started_ + patience_.in_all.value_or(kLongestDuration);
    if (Clock::now() >= overdue) {
      stop({ErrorClass::transient,
            "the attempt timed out after " +
                format_duration(patience_.in_all.value_or(Duration(0))) + plugins_,
            "Windows that were committed stay. Raise `timeout` if the servers are only slow."});
    } else if (Clock::now() >= stalled && !loading_.empty()) {
      stop({ErrorClass::permanent, subject() + " hung for " + format_duration(kTimeToLoad),
            "Remove that plugin, and report it to its authors."});
    } else if (Clock::now() >= stalled) {
      stop({ErrorClass::transient,
            "the attempt timed out after " + format_duration(patience_.for_a_sign) +
                " without progress" + plugins_,
            "Check the servers and the network. Raise `stall_timeout` if they are only slow."});
    } else {
      timer_.expires_at(std::min(stalled, overdue));
      timer_.async_wait([self = shared_from_this()](const ErrorCode& cancelled) {
        if (!cancelled && self->child_ && !self->stopped_for_) self->watch();
      });
    }
  }

  void read() {
    pipe_.async_read_some(asio::buffer(block_),
                          [self = shared_from_this()](const ErrorCode& ended, size_t length) {
                            if (ended) {
                              self->reap();
                              return;
                            }
                            self->take({self->block_.data(), length});
                            self->read();
                          });
  }

  void take(std::string_view bytes) {
    last_sign_ = Clock::now();
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      line_ += bytes.substr(0, end);
      bytes.remove_prefix(end + 1);
      try {
        dispatch(Json::parse(std::exchange(line_, {})));
      } catch (const Json::exception&) {
        stop({ErrorClass::transient, subject() + " sent something unreadable"});
      }
    }
    line_ += bytes;
  }

  void dispatch(Json fields) {
    const auto event = fields.at("event").get<worker::Event>();
    if (event == worker::Event::log) {
      log::write(fields.at("level").get<log::Level>(), job_,
                 fields.at("message").get<std::string>());
    } else if (event == worker::Event::loading) {
      fields.at("file").get_to(loading_);
      if (!stopped_for_) watch();
    } else if (event == worker::Event::result) {
      answer_.emplace().result = std::move(fields.at("result"));
    } else if (event == worker::Event::failure) {
      answer_ = {{}, fields.at("failure").get<Failure>()};
    } else if (on_event_) {
      on_event_(event, fields);
    }
  }

  // The pipe closes as the process ends, so this does not wait for long.
  void reap() {
    const int status = std::exchange(child_, nullptr)->reap();
    timer_.cancel();
    if (stopped_for_ && (!answer_ || answer_->failure)) answer_ = {{}, stopped_for_};
    if (!answer_) answer_ = {{}, death(status)};
    answer_->fatal_plugin = loading_;
    on_end_(std::move(*answer_));
    on_event_ = nullptr;
    on_end_ = nullptr;
  }

  Failure death(int status) const {
    const bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    const std::string how = WIFSIGNALED(status)
                                ? "signal " + std::to_string(WTERMSIG(status)) + " (" +
                                      ::strsignal(WTERMSIG(status)) + ")"
                                : "exit status " + std::to_string(WEXITSTATUS(status));
    return {ErrorClass::transient, subject() + " ended with " + how,
            was_killed ? "If nobody killed it, the machine may have run out of memory."
                       : "If this repeats, report it to the connector's authors."};
  }

  asio::posix::stream_descriptor pipe_;
  asio::steady_timer timer_;
  Patience patience_;
  OnEvent on_event_;
  OnEnd on_end_;
  std::string job_;
  std::string plugins_;
  std::string loading_;
  std::unique_ptr<Child> child_;  // until it is reaped
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_sign_ = started_;
  std::array<char, 16384> block_{};
  std::string line_;
  std::optional<Answer> answer_;
  std::optional<Failure> stopped_for_;
};

}  // namespace

std::shared_ptr<Process> Process::start(asio::io_context& loop, worker::Request request,
                                        Patience patience, OnEvent on_event, OnEnd on_end,
                                        std::unique_ptr<Child> spare) {
  request.parent = ::getpid();
  request.shows_debug = log::shows(log::Level::debug);
  auto process =
      std::make_shared<WorkerProcess>(loop, patience, std::move(on_event), std::move(on_end));
  process->launch(request, std::move(spare));
  return process;
}

Names plugin_path(Names configured) {
  const auto executable = std::filesystem::read_symlink("/proc/self/exe");
  configured.push_back(executable.parent_path().parent_path() / FLOODMARK_PLUGIN_DIR);
  return configured;
}

}  // namespace floodmark::supervisor
