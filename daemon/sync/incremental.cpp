#include "sync/incremental.hpp"

#include <utility>

#include "sync/backwards.hpp"
#include "sync/delivery.hpp"
#include "sync/lanes.hpp"
#include "sync/null_rows.hpp"
#include "sync/rehash.hpp"
#include "sync/sieve.hpp"
#include "sync/tail.hpp"
#include "sync/windows.hpp"

namespace floodmark::sync {
namespace {

constexpr std::chrono::seconds kFirstHorizonPatience{3};

std::optional<Range> up_to(const Value& value) {
  return value.is_null() ? std::nullopt : std::optional(Range::between({}, {value, true}));
}

void remove_from_sink(Link& link, Delivery& delivery, Range range) {
  if (!link.can_replace_ranges()) {
    throw Error(ErrorClass::permanent,
                "it is no longer known which rows from " + link.progress.floor.value.to_text() +
                    " upward were delivered, since a column was dropped or retyped or there were "
                    "too many, and they cannot be replaced in this sink",
                "Go on above the watermark with `floodmark watermark set " + link.job.name + " " +
                    link.progress.watermark.to_text() + "`, then run `floodmark verify --repair`.");
  }
  // Rows that the source has purged since must stay.
  range.lower = {link.source.bounds(range).lowest, true};
  if (!range.lower.is_open()) delivery.remove({range});
}

// Whether the window has the very rows that the last run saw.
bool shows_nothing_new(Link& link, const Window& window) {
  return window.kind == Window::Kind::last && window.filter &&
         window.watermark == link.progress.watermark &&
         is_unchanged(link, link.progress.tail, window.filter->range);
}

// Reads a window and hands what is new in it to `delivery`.
class WindowMover {
 public:
  explicit WindowMover(Link& link)
      : link_(&link),
        late_(link.progress.nonce.empty() ? std::nullopt : up_to(link.progress.watermark)) {}

  void move(const Window& window, Delivery& delivery) {
    const bool unchanged = shows_nothing_new(*link_, window);
    if (window.filter && !unchanged && replaces_tail(*link_)) {
      remove_from_sink(*link_, delivery, window.filter->range);
    }
    // First, so that a row with a position wins over one of the same key without.
    if (!std::exchange(has_moved_nulls_, true)) deliver_null_rows(*link_, delivery);
    if (!window.filter || (unchanged && window.floor == link_->progress.floor)) return;

    Tail& tail = link_->progress.tail;
    Zones zones{.old_tail = up_to(tail.top), .late = late_};
    if (window.kind == Window::Kind::last) zones.new_tail = Range::between(window.floor, {});
    Sieve sieve(*link_, tail, zones, link_->limits.tail_rows);
    if (unchanged) sieve.drop_every_row();
    sieve.pour(*window.filter, delivery);
    tail.fingerprint.reset();
    if (!zones.new_tail) return;
    tail = sieve.finish();
    tail.top = window.top;
    take_fingerprint(*link_, tail, *zones.new_tail);
  }

  // Whether the floor has passed all that earlier runs have seen.
  bool has_only_new_rows_left() const {
    return is_below_floor(link_->progress.tail.top) &&
           (!late_ || is_below_floor(late_->upper.value));
  }

 private:
  bool is_below_floor(const Value& value) const {
    const Bound& floor = link_->progress.floor;
    if (value.is_null()) return true;
    if (floor.is_open()) return false;
    if (floor.value == value) return !floor.inclusive;
    return link_->axis.is_comparable() && compare(value, floor.value) < 0;
  }

  Link* link_;
  std::optional<Range> late_;  // the rows that the usual pattern would lose
  bool has_moved_nulls_ = false;
};

}  // namespace

Standing run_incremental(Link& link) {
  rehash_tails(link);
  const Horizon horizon = ask_horizon(link, kFirstHorizonPatience);
  WindowCutter cutter(link, horizon);
  WindowMover mover(link);
  Window window;
  bool committed = false;
  bool follows_lanes = false;
  do {
    link.source.begin_snapshot();
    window = cutter.next();
    if (window.watermark_is_gone) check_not_backwards(link, horizon);
    Delivery delivery(link, {.completes_load = window.kind != Window::Kind::settled});
    mover.move(window, delivery);
    window.mark(link.progress);
    if (window.kind == Window::Kind::settled) cutter.cut_ahead(1);
    link.source.end_snapshot();
    if (follows_lanes) delivery.begin();
    committed = delivery.finish();
    follows_lanes = mover.has_only_new_rows_left() && move_in_lanes(link, cutter, horizon);
  } while (window.kind == Window::Kind::settled);
  if (!committed) link.keep_draft();

  const bool caught_up = window.kind == Window::Kind::last;
  if (!caught_up) {
    link.notice("more than " + std::to_string(link.limits.tail_rows) +
                " rows can still be joined by late ones, and are held back until they settle. "
                "Use mode = \"upsert\", a shorter lookback, or a finer watermark column");
  }
  Standing standing = link.standing();
  standing.caught_up = caught_up;
  standing.floor_holder = horizon.holder;
  return standing;
}

}  // namespace floodmark::sync
