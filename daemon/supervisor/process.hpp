#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "supervisor/child.hpp"
#include "worker/protocol.hpp"

namespace boost::asio {
class io_context;
}

namespace floodmark::supervisor {

// What a worker came back with.
struct Answer {
  Json result;
  std::optional<Failure> failure;
  std::string fatal_plugin;  // the file that it was loading when it died or hung, if any
};

struct Patience {
  std::optional<Duration> in_all;
  Duration for_a_sign = std::chrono::minutes(1);
};

// One worker process. The loop has work until it has ended and `on_end` was called, which never
// happens within start().
class Process {
 public:
  using OnEvent = std::function<void(worker::Event, const Json&)>;
  using OnEnd = std::function<void(Answer)>;

  virtual ~Process() = default;

  // Logs what the worker logs, and passes its other events on. Uses `spare`, if given.
  static std::shared_ptr<Process> start(boost::asio::io_context& loop, worker::Request request,
                                        Patience patience, OnEvent on_event, OnEnd on_end,
                                        std::unique_ptr<Child> spare = nullptr);

  // Asks the worker to end, and kills it if it does not. Unless it succeeds, it fails as `why`.
  virtual void stop(const Failure& why) = 0;
};

// `configured`, and then the folder of the plugins that ship, found from this executable.
Names plugin_path(Names configured);

}  // namespace floodmark::supervisor
