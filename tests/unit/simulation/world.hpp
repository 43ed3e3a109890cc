#pragma once

// A source and a sink in memory, with writers, two clocks and faults, all driven by one seed.
// Every call that the sync logic makes is a step at which anything may happen.

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "floodmark/sink.hpp"
#include "sync/context.hpp"

namespace floodmark::simulation {

struct SourceRow {
  int64_t id = 0;
  int64_t version = 0;
  std::optional<int64_t> position;  // milliseconds, or a number from a sequence

  auto operator<=>(const SourceRow&) const = default;
};

using Rows = std::vector<SourceRow>;

// What a schedule is made of, besides chance.
struct Setup {
  Mode mode = Mode::upsert;
  bool by_time = true;
  bool has_key = true;  // without one, rows can be equal
  bool indexed = true;
  bool first_load_by_key = false;
  bool sink_replaces_ranges = true;
  bool horizon_by_observation = false;
  bool has_step = false;
  int64_t tail_limit = 0;
  int lanes = 0;
};

// Safeguards that can be taken out, to show that the simulation notices.
enum class Without { nothing, horizon, fence, deduplication };

// The process dies: unlike an Error, nothing may react to it.
struct Crash {};

class World {
 public:
  static constexpr Duration kGrace{20};

  World(uint32_t seed, Without missing);

  bool chance(int percent) { return pick(100) < percent; }
  int64_t pick(int64_t below) { return static_cast<int64_t>(random_() % below); }

  // Lets time pass and writers write. While there is turmoil it may also throw, or call
  // `interrupt`.
  void step();
  // Commits what is open, lets the horizon pass it, and ends the turmoil.
  void calm_down();

  Time host_clock() const { return Time(Duration(clock_ms + host_skew_ms_)); }
  Value value_at(int64_t position) const;
  Schema columns() const;

  struct Transaction {
    int64_t number = 0;
    int64_t began_ms = 0;
    Rows writes;
  };

  Without without;
  Setup setup;
  bool has_turmoil = true;
  std::function<void()> interrupt;

  int64_t clock_ms = 1'700'000'000'000;
  Rows source;
  Rows history;  // every version that was ever committed
  std::vector<Transaction> open;
  int64_t sequence = 0;

  bool sink_exists = false;
  Rows sink;
  Checkpoint checkpoint;

 private:
  void write(Transaction& transaction);
  void commit(size_t index);
  std::optional<int64_t> next_position(const Transaction& transaction);

  std::mt19937 random_;
  int64_t host_skew_ms_ = 0;
  int64_t transactions_ = 0;
  int64_t ids_ = 0;
};

class MemoryNotebook final : public sync::Notebook {
 public:
  std::string recall(const std::string& name) override { return notes_[name]; }
  void keep(const std::string& name, const std::string& bytes) override { notes_[name] = bytes; }
  void lose() { notes_.clear(); }

 private:
  std::map<std::string, std::string> notes_;
};

}  // namespace floodmark::simulation
