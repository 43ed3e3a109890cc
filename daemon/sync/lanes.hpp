#pragma once

// Moves the settled windows of a backlog side by side. A lane is a session at each end and a
// thread. Each window is still one transaction with its checkpoint, and they commit in their order.
// They need no shared snapshot, since no row can appear below the floor.

#include "sync/windows.hpp"

namespace floodmark::sync {

// A lane met a bad row, a lock or any other trouble. Trying again without Context::open_sink goes
// on from the last commit, and deals with that as usual.
class LaneFailed : public Error {
 public:
  explicit LaneFailed(const Error& cause) : Error(cause) {}
};

// Commits the settled windows that the cutter has left, if the job and its two ends allow lanes.
// Call it outside a snapshot, and only when no row in them can have been delivered before. If it
// returns true, the next window must commit: only that makes these durable.
bool move_in_lanes(Link& link, WindowCutter& cutter, const Horizon& horizon);

}  // namespace floodmark::sync
