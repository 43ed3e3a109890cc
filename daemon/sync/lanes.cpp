#include "sync/lanes.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "sync/delivery.hpp"

namespace floodmark::sync {
namespace {

// Whether windows are independent of each other, and leave nothing but their marks in the progress.
bool suits_lanes(const Link& link) {
  return link.sink_state.table_exists && link.sink_state.checkpoint.version > 0 &&
         !link.schema_change.alters_table() && !link.shape.keys_may_repeat &&
         !link.isolate_bad_rows && link.progress.rejected.empty() && !replaces_tail(link);
}

struct Lane {
  Source* source;
  Sink* sink;
};

// A window on its way.
struct Flight {
  Flight(Link& link, Lane its_lane, Window its_window, Intent intent)
      : lane(its_lane), window(std::move(its_window)), delivery(link, std::move(intent)) {}

  Lane lane;
  Window window;
  Delivery delivery;
  std::future<void> copied;  // last, since it uses the others
};

class Lanes {
 public:
  Lanes(Link& link, WindowCutter& cutter)
      : link_(&link), cutter_(&cutter), lanes_{{&link.source, &link.sink}} {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() {
    for (const Flight& flight : flights_) {
      flight.lane.source->cancel();
      flight.lane.sink->cancel();
    }
  }

  // False if there is no work or no session for a second lane.
  bool open(const Horizon& horizon) {
    cut_ahead(link_->most_lanes);
    try {
      while (lanes_.size() < cutter_->windows_ahead()) add_lane(horizon);
    } catch (const Error& error) {
      link_->observer.warn("writing in " + std::to_string(lanes_.size()) + " of " +
                           std::to_string(link_->most_lanes) + " sessions: " + error.what());
      link_->most_lanes = static_cast<int>(lanes_.size());
    }
    return lanes_.size() > 1;
  }

  void move() {
    for (const Lane& lane : lanes_) start(lane);
    while (!flights_.empty()) {
      Flight& oldest = flights_.front();
      const Lane lane = oldest.lane;
      oldest.copied.get();
      if (lane.source == &link_->source) cut_ahead(lanes_.size());
      oldest.window.mark(link_->progress);
      oldest.delivery.finish();
      flights_.pop_front();
      if (cutter_->windows_ahead() > 0) start(lane);
    }
  }

 private:
  void cut_ahead(size_t windows) {
    link_->source.begin_snapshot();
    cutter_->cut_ahead(windows);
    link_->source.end_snapshot();
  }

  void add_lane(const Horizon& horizon) {
    Source& source = link_->further_session(lanes_.size() - 1);
    // Behind a balancer it may have reached a replica, which the run's horizon does not speak for.
    if (source.horizon({horizon.memory}).caveat != horizon.caveat) {
      throw Error(ErrorClass::transient, "a further session reached another kind of server");
    }
    Sink& sink = *sinks_.emplace_back(link_->open_sink());
    sink.inspect();
    lanes_.push_back({&source, &sink});
  }

  void start(const Lane& lane) {
    Window window = cutter_->next();
    const Value& before =
        flights_.empty() ? link_->progress.watermark : flights_.back().window.watermark;
    Intent intent{.completes_load = false,
                  .span = std::pair(before, window.watermark),
                  .ahead = Intent::Ahead{lane.sink, std::ssize(flights_)}};
    Flight& flight = flights_.emplace_back(*link_, lane, std::move(window), std::move(intent));
    flight.delivery.begin();
    flight.copied = std::async(link_->overlap, [this, &flight] { copy(flight); });
  }

  void copy(Flight& flight) {
    Source& source = *flight.lane.source;
    source.begin_snapshot();
    source.start_read(link_->request_for(flight.window.filter.value()));
    while (const auto chunk = source.next()) {
      count(*chunk, flight.delivery.counts());
      flight.delivery.write(*chunk);
    }
    source.end_snapshot();
  }

  void count(const Chunk& chunk, Counts& counts) {
    const std::lock_guard lock(observer_mutex_);
    link_->count_read(chunk, counts);
  }

  Link* link_;
  WindowCutter* cutter_;
  std::vector<std::unique_ptr<Sink>> sinks_;
  std::vector<Lane> lanes_;
  std::mutex observer_mutex_;
  std::list<Flight> flights_;  // in the order of their commits
};

}  // namespace

bool move_in_lanes(Link& link, WindowCutter& cutter, const Horizon& horizon) {
  if (link.most_lanes < 2 || cutter.windows_ahead() == 0 || !suits_lanes(link)) return false;
  Lanes lanes(link, cutter);
  if (!lanes.open(horizon)) return false;
  try {
    lanes.move();
    return true;
  } catch (const RowsRefused&) {
    throw;
  } catch (const Error& error) {
    const ErrorClass kind = error.error_class();
    if (kind == ErrorClass::fenced || kind == ErrorClass::outcome_unknown) throw;
    throw LaneFailed(error);
  }
}

}  // namespace floodmark::sync
