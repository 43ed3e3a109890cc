#include "simulation/world.hpp"

#include <algorithm>

namespace floodmark::simulation {

World::World(uint32_t seed, Without missing) : without(missing), random_(seed) {
  setup = {.mode = chance(50) ? Mode::upsert : Mode::append,
           .by_time = chance(70),
           .has_key = chance(70),
           .indexed = chance(70),
           .first_load_by_key = chance(40),
           .sink_replaces_ranges = chance(50),
           .horizon_by_observation = chance(50),
           .has_step = chance(15),
           .tail_limit = chance(25) ? 4 : 1000,
           .lanes = static_cast<int>(chance(50) ? 1 + pick(3) : 0)};
  setup.has_key = setup.has_key || setup.mode == Mode::upsert;
  host_skew_ms_ = pick(2'000'000) - 1'000'000;
  // A backlog for the first load, in some schedules with one large tie.
  for (int64_t batches = pick(8); batches > 0; --batches) {
    open.push_back({++transactions_, clock_ms});
    for (int64_t rows = chance(20) ? 12 : 2; rows > 0; --rows) write(open.back());
    commit(0);
    clock_ms += pick(100);
  }
}

Value World::value_at(int64_t position) const {
  return setup.by_time ? Value::instant(Moment::from_micros(position * 1000))
                       : Value::integer(position);
}

Schema World::columns() const {
  return {{"id", {TypeId::int64}},
          {"version", {TypeId::int64}},
          {"position", {setup.by_time ? TypeId::instant : TypeId::int64}}};
}

// A stamp comes from a writer's own clock, which is off by up to the grace.
std::optional<int64_t> World::next_position(const Transaction& transaction) {
  constexpr int64_t kCentury = 3'000'000'000'000;
  if (chance(3)) return std::nullopt;
  if (!setup.by_time) return ++sequence;
  if (chance(1)) return clock_ms + kCentury;
  return transaction.began_ms + (chance(70) ? 0 : pick(2 * kGrace.count()) - kGrace.count());
}

void World::write(Transaction& transaction) {
  const auto is_locked = [&](int64_t id) {
    return std::ranges::any_of(open, [&](const Transaction& other) {
      return std::ranges::count(other.writes, id, &SourceRow::id) > 0;
    });
  };
  if (!setup.has_key && !transaction.writes.empty() && chance(30)) {
    transaction.writes.push_back(SourceRow(transaction.writes.back()));
    return;
  }
  SourceRow row{++ids_};
  if (setup.has_key && !source.empty() && chance(30)) {
    const SourceRow& edited = source[pick(std::ssize(source))];
    if (!is_locked(edited.id)) row = {edited.id, edited.version + 1};
  }
  row.position = next_position(transaction);
  transaction.writes.push_back(row);
}

void World::commit(size_t index) {
  for (const SourceRow& row : open[index].writes) {
    if (setup.has_key)
      std::erase_if(source, [&](const SourceRow& old) { return old.id == row.id; });
    source.push_back(row);
    history.push_back(row);
  }
  open.erase(open.begin() + static_cast<ptrdiff_t>(index));
}

void World::step() {
  constexpr size_t kWriters = 4;
  if (!has_turmoil) return;
  clock_ms += chance(50) ? 0 : pick(15);
  if (open.size() < kWriters && chance(15)) open.push_back({++transactions_, clock_ms});
  if (!open.empty() && chance(25)) write(open[pick(std::ssize(open))]);
  if (!open.empty() && chance(12)) commit(pick(std::ssize(open)));
  if (interrupt && chance(2)) interrupt();
  if (chance(1)) throw Crash();
  if (chance(1)) throw Error(ErrorClass::transient, "the connection was lost");
}

void World::calm_down() {
  while (!open.empty()) commit(0);
  clock_ms += 10 * kGrace.count();
  has_turmoil = false;
}

}  // namespace floodmark::simulation
