#include "sync/parallel_read.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace floodmark::sync {
namespace {

// Takes parts off the low end of a filter. Only an index can tell cheaply where they end.
class PartCutter {
 public:
  PartCutter(Link& link, Filter filter) : link_(&link), rest_(std::move(filter)) {
    const bool by_position = link.source_info.watermark_indexed && rest_.key_columns.empty() &&
                             rest_.range.nulls == Nulls::excluded;
    if (by_position) return;
    if (rest_.key_columns.empty()) rest_.key_columns = link.source_info.key;
    is_possible_ = !rest_.key_columns.empty() && link.source_connector.can(FM_CAN_READ_KEYS);
  }

  // The size of the first parts, or 0 if cutting is not worth it.
  int64_t part_rows(int sessions) const {
    if (!is_possible_) return 0;
    const int64_t least = link_->limits.least_part_rows;
    // Statistics know little of the newest positions. Counting by key would cost a scan.
    const bool by_position = rest_.key_columns.empty();
    if (by_position && link_->source.count(rest_, least) < least) return 0;
    const int64_t share = link_->source.estimate(rest_) / sessions;
    if (share >= least) return share;
    return by_position ? least : 0;
  }

  // Empty if there are fewer rows left.
  std::optional<Filter> cut(int64_t rows) {
    Row end;
    try {
      end = link_->source.cut(rest_, rows);
    } catch (const Error& error) {
      // A value such as NaN cannot be a bound, but the rest can still be read whole.
      if (error.error_class() != ErrorClass::bad_data) throw;
    }
    if (end.empty()) return std::nullopt;
    Filter part = rest_;
    if (rest_.key_columns.empty()) {
      part.range.upper = {end[0], true};
      rest_.range.lower = {end[0], false};
    } else {
      part.key_through = end;
      rest_.key_after = std::move(end);
    }
    return part;
  }

  const Filter& rest() const { return rest_; }

 private:
  Link* link_;
  Filter rest_;
  bool is_possible_ = true;
};

// Makes as many further sessions as the source allows see the link's snapshot.
void join_further_sessions(Link& link) {
  size_t joined = 0;
  try {
    const std::string snapshot = link.source.share_snapshot();
    for (; std::cmp_less(joined + 1, link.most_sessions); ++joined) {
      link.further_session(joined).join_snapshot(snapshot);
    }
  } catch (const Error& error) {
    link.further_sessions.resize(joined);
    link.observer.warn("reading in " + std::to_string(joined + 1) + " of " +
                       std::to_string(link.most_sessions) + " sessions: " + error.what());
    link.most_sessions = static_cast<int>(joined) + 1;
  }
}

// Each session reads ahead by itself, so taking a chunk from each in turn keeps all of them busy.
void drain(Link& link, std::vector<Source*> reading, Counts& counts,
           const std::function<void(Chunk)>& take) {
  while (!reading.empty()) {
    for (Source*& source : reading) {
      if (auto chunk = source->next()) {
        link.count_read(*chunk, counts);
        take(std::move(*chunk));
      } else {
        source = nullptr;
      }
    }
    std::erase(reading, nullptr);
  }
}

}  // namespace

void read_in_parallel(Link& link, const ReadRequest& request, Counts& counts,
                      const std::function<void(Chunk)>& take) {
  PartCutter cutter(link, request.filter);
  int64_t rows =
      link.most_sessions > 1 && !request.ordered ? cutter.part_rows(link.most_sessions) : 0;
  std::optional<Filter> part = rows > 0 ? cutter.cut(rows) : std::nullopt;
  if (!part) {
    link.read(request, counts, take);
    return;
  }
  join_further_sessions(link);
  const auto further = std::span(link.further_sessions).first(link.most_sessions - 1);
  std::vector<Source*> reading;
  const auto start = [&](Source& source, const Filter& filter) {
    ReadRequest of_part = request;
    of_part.filter = filter;
    source.start_read(of_part);
    reading.push_back(&source);
  };
  // One round is enough unless the estimate was too low. The link's own session does the cutting,
  // so it starts last, and takes a little more to spare a round for a few rows.
  for (bool is_last_round = false; !is_last_round; rows *= 2) {
    for (size_t i = 0; i < further.size() && part; ++i) {
      start(*further[i], *part);
      part = cutter.cut(i + 1 < further.size() ? rows : rows + rows / 4);
    }
    is_last_round = !part;
    start(link.source, part.value_or(cutter.rest()));
    drain(link, std::exchange(reading, {}), counts, take);
    if (!is_last_round) part = cutter.cut(rows * 2);
  }
  for (const auto& session : further) session->end_snapshot();
}

}  // namespace floodmark::sync
