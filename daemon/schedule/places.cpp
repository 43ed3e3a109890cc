#include "schedule/places.hpp"

#include <algorithm>

namespace floodmark::schedule {

Route route_of(const Job& job) { return {job.source.connection.name, job.sink.connection.name}; }

void Places::expect(const Job& job) {
  forget(job.name);
  count_expected(expected_[job.name] = route_of(job), 1);
}

void Places::forget(const std::string& job) {
  if (const auto known = expected_.extract(job)) count_expected(known.mapped(), -1);
}

void Places::set_reachable(const Route& route, bool is_reachable) {
  if (is_reachable) {
    unreachable_.erase(route);
  } else {
    unreachable_.insert(route);
  }
}

Places::Use Places::use_of(const std::string& connection) const {
  const auto found = connections_.find(connection);
  return found == connections_.end() ? Use{} : found->second;
}

void Places::count(const Place& place, int change) {
  const auto& [source, sink] = place.route;
  workers_ += change;
  routes_[place.route].workers += change;
  connections_[source].workers += change;
  if (sink != source) connections_[sink].workers += change;
  connections_[source].sessions += change * place.readers;
  connections_[sink].sessions += change * place.writers;
}

void Places::count_expected(const Route& route, int change) {
  routes_[route].expected_jobs += change;
  connections_[route.first].expected_jobs += change;
  if (route.second != route.first) connections_[route.second].expected_jobs += change;
}

// No connection gets the last place while there are jobs that do not use it. Routes that are
// unreachable get half of the places between them, while there are jobs on others.
bool Places::crowds_out_others(const Route& route) const {
  for (const Use& use : {use_of(route.first), use_of(route.second)}) {
    if (use.workers >= std::max(limit_ - 1, 1) && use.expected_jobs < std::ssize(expected_))
      return true;
  }
  if (!unreachable_.contains(route)) return false;
  Use stuck;
  for (const auto& [other, use] : routes_) {
    if (!unreachable_.contains(other)) continue;
    stuck.workers += use.workers;
    stuck.expected_jobs += use.expected_jobs;
  }
  return stuck.workers >= std::max(limit_ / 2, 1) && stuck.expected_jobs < std::ssize(expected_);
}

// A job that reads in parallel starts with the sessions that are free, rather than wait for all.
int Places::readers_for(const Job& job) const {
  const Connection& source = job.source.connection;
  const int wanted = source_sessions(job);
  if (source.max_parallel == 0) return wanted;
  const Use use = use_of(source.name);
  const int writers = source.name == job.sink.connection.name ? 1 : 0;
  const int free = source.max_parallel - use.sessions - writers;
  if (free < 1) return use.sessions == 0 ? 1 : 0;
  const int kept_for_others = use.expected_jobs > 1 ? 1 + writers : 0;
  return std::clamp(free - kept_for_others, 1, wanted);
}

int Places::writers_for(const Job& job, int readers) const {
  const Connection& sink = job.sink.connection;
  const int wanted = std::min(job.sink.parallel, readers);
  if (sink.max_parallel == 0) return wanted;
  const Use use = use_of(sink.name);
  const bool is_source_too = sink.name == job.source.connection.name;
  const int free = sink.max_parallel - use.sessions - (is_source_too ? readers : 0);
  const int kept_for_others = use.expected_jobs > 1 ? 1 + static_cast<int>(is_source_too) : 0;
  return std::clamp(free - kept_for_others, 1, wanted);
}

std::optional<Places::Place> Places::find(const Job& job) const {
  if (workers_ >= limit_) return std::nullopt;
  const Connection& sink = job.sink.connection;
  if (sink.max_parallel > 0 && use_of(sink.name).sessions >= sink.max_parallel) return std::nullopt;
  Place place{route_of(job), readers_for(job)};
  if (place.readers == 0 || crowds_out_others(place.route)) return std::nullopt;
  place.writers = writers_for(job, place.readers);
  return place;
}

}  // namespace floodmark::schedule
