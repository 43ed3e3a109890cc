// Runs the real sync logic through seeded schedules. FLOODMARK_SEED=N replays one, and
// FLOODMARK_SCHEDULES=N runs more.

#include <algorithm>
#include <array>
#include <ranges>

#include "catch.hpp"
#include "floodmark/strings.hpp"
#include "simulation/ends.hpp"
#include "support/descriptor.hpp"
#include "sync/run.hpp"

namespace floodmark::simulation {
namespace {

struct Broken : std::runtime_error {
  using runtime_error::runtime_error;
};

class Schedule {
 public:
  Schedule(uint32_t seed, Without without) : world_(seed, without) {
    const Setup& setup = world_.setup;
    job_.mode = setup.mode;
    job_.watermark = {.columns = {"position"}, .grace = World::kGrace};
    job_.source.parallel = job_.sink.parallel = std::max(setup.lanes, 1);
    job_.sink.writes_ahead = setup.lanes > 0;
    job_.watermark.first_load_by_key = setup.first_load_by_key && !setup.has_step;
    if (setup.has_step)
      job_.watermark.step = setup.by_time ? Distance{Duration(50)} : Distance{.number = "5"};
  }

  // Throws Broken.
  void play() {
    world_.interrupt = [this] {
      if (std::exchange(other_is_running_, true)) return;
      attempt(notebooks_[1]);
      other_is_running_ = false;
    };
    for (int64_t runs = 3 + world_.pick(8); runs > 0; --runs) {
      if (world_.chance(10)) notebooks_[0].lose();
      attempt(notebooks_[0]);
    }
    world_.calm_down();
    attempt(notebooks_[0]);
    if (!attempt(notebooks_[0]) && world_.setup.tail_limit > std::ssize(world_.source)) {
      throw Broken("a quiet source was not caught up with");
    }
    const int64_t version = world_.checkpoint.version;
    attempt(notebooks_[0]);
    if (world_.checkpoint.version != version) throw Broken("a run that found nothing committed");
  }

 private:
  // Whether it succeeded and caught up.
  bool attempt(MemoryNotebook& notebook) {
    const Rows committed_before = world_.source;
    bool caught_up = false;
    try {
      caught_up = run(notebook).caught_up;
    } catch (const Crash&) {
      caught_up = false;
    } catch (const Error& error) {
      if (!Failure::of(error).is_worth_retrying()) throw Broken(error.what());
    }
    check_nothing_doubled();
    if (caught_up) check_nothing_lost(committed_before);
    return caught_up;
  }

  Standing run(MemoryNotebook& notebook) {
    const auto source = open_source(world_);
    const auto sink = open_sink(world_);
    sync::Observer silent;
    const uint64_t ranges = world_.setup.sink_replaces_ranges ? FM_CAN_REPLACE_RANGES : 0;
    // With one session nothing is shared, but a first load then reads its tail apart.
    const uint64_t snapshots = world_.setup.lanes == 0 ? FM_CAN_SHARE_SNAPSHOT : 0;
    sync::Link link({.job = job_,
                     .source = *source,
                     .sink = *sink,
                     .source_connector = {.capabilities = FM_CAN_READ_KEYS | snapshots},
                     .sink_connector = {.capabilities = FM_CAN_APPEND | FM_CAN_UPSERT | ranges},
                     .notebook = notebook,
                     .observer = silent,
                     .now = [this] { return world_.host_clock(); },
                     .limits = {.tail_rows = world_.setup.tail_limit,
                                .closed_tie_rows = 5,
                                .fingerprinted_rows = 3,
                                .least_window_rows = 4},
                     .open_source = [this] { return open_source(world_); },
                     .open_sink = [this] { return open_sink(world_); }});
    return sync::run(link).standing;
  }

  void check_nothing_doubled() const {
    Rows stored = world_.sink;
    Rows ever = world_.history;
    std::ranges::sort(stored);
    std::ranges::sort(ever);
    if (!std::ranges::includes(ever, stored)) throw Broken("a row was doubled");
  }

  // A row that was edited during the run may have come in its newer version, or come next time.
  void check_nothing_lost(Rows due) const {
    std::erase_if(
        due, [&](const SourceRow& row) { return std::ranges::count(world_.source, row) == 0; });
    Rows stored = world_.sink;
    std::ranges::sort(stored);
    std::ranges::sort(due);
    if (!std::ranges::includes(stored, due)) throw Broken("a row was lost");
  }

  World world_;
  Job job_{.name = "t", .id = "t"};
  std::array<MemoryNotebook, 2> notebooks_;  // two hosts
  bool other_is_running_ = false;
};

// What went wrong in the first schedule that fails, or "".
std::string first_failure(Without without) {
  const auto only = parse_number<uint32_t>(environment("FLOODMARK_SEED"));
  const uint32_t count =
      parse_number<uint32_t>(environment("FLOODMARK_SCHEDULES")).value_or(10'000);
  const bool replays = only && without == Without::nothing;
  for (const uint32_t seed :
       replays ? std::views::iota(*only, *only + 1) : std::views::iota(0U, count)) {
    try {
      Schedule(seed, without).play();
    } catch (const std::exception& broken) {
      return std::string(broken.what()) + "; replay with FLOODMARK_SEED=" + std::to_string(seed);
    }
  }
  return "";
}

}  // namespace

using Catch::Matchers::StartsWith;

TEST_CASE("no schedule loses or doubles a row") {
  const std::string failure = first_failure(Without::nothing);
  INFO(failure);
  CHECK(failure.empty());
}

TEST_CASE("without the horizon a row is lost") {
  CHECK_THAT(first_failure(Without::horizon), StartsWith("a row was lost"));
}

TEST_CASE("without the fence a row is doubled") {
  CHECK_THAT(first_failure(Without::fence), StartsWith("a row was doubled"));
}

TEST_CASE("without deduplication of the tail a row is doubled") {
  CHECK_THAT(first_failure(Without::deduplication),
             StartsWith("a row was doubled") || StartsWith("a run that found nothing"));
}

}  // namespace floodmark::simulation
