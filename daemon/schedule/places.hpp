#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "model/job.hpp"

namespace floodmark::schedule {

// The names of a job's source and sink connections.
using Route = std::pair<std::string, std::string>;

Route route_of(const Job& job);

// Which attempts may run side by side: within the limits on workers and on each connection's
// sessions, and so that a server that hangs or a load that is huge leaves room for other jobs.
class Places {
 public:
  struct Place {
    Route route;
    int readers = 1;  // sessions on the source, which may be fewer than the job asks for
    int writers = 1;  // the same on the sink
  };

  explicit Places(int limit) : limit_(limit) {}

  void set_limit(int limit) { limit_ = limit; }
  // Room is kept for the jobs that are expected, even while they do not ask for it.
  void expect(const Job& job);
  void forget(const std::string& job);
  // Whether the route's last attempt got through to both servers.
  void set_reachable(const Route& route, bool is_reachable);

  std::optional<Place> find(const Job& job) const;
  void take(const Place& place) { count(place, 1); }
  void give_back(const Place& place) { count(place, -1); }

 private:
  struct Use {
    int workers = 0;
    int sessions = 0;
    int expected_jobs = 0;
  };

  Use use_of(const std::string& connection) const;
  void count(const Place& place, int change);
  void count_expected(const Route& route, int change);
  bool crowds_out_others(const Route& route) const;
  int readers_for(const Job& job) const;
  int writers_for(const Job& job, int readers) const;

  int limit_;
  int workers_ = 0;
  std::map<std::string, Route> expected_;
  std::map<std::string, Use> connections_;
  std::map<Route, Use> routes_;
  std::set<Route> unreachable_;
};

}  // namespace floodmark::schedule
