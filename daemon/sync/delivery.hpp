#pragma once

#include "sync/bad_rows.hpp"
#include "sync/link.hpp"

namespace floodmark::sync {

// The server refused some row without saying which. Trying again with Context::isolate_bad_rows
// finds it.
class RowsRefused : public Error {
 public:
  explicit RowsRefused(const Error& cause) : Error(cause) {}
};

struct Intent {
  bool completes_load = true;  // false if more windows follow in this run
  bool may_erase = false;
  bool holds_snapshot = false;  // the caller runs the hooks that are owed, once it has ended
  // What the history shows as the window's ends, where those are no watermarks.
  std::optional<std::pair<Value, Value>> span;

  // For a transaction that begins before earlier ones have committed. Once it has begun, write()
  // may run on a thread of its own: it leaves the link alone, and throws for any bad row.
  struct Ahead {
    Sink* session;
    int64_t commits_before;
  };
  std::optional<Ahead> ahead;
};

// One transaction in the sink. It begins with the first change, and is abandoned unless finished.
class Delivery {
 public:
  explicit Delivery(Link& link, Intent intent = {});
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery();

  Counts& counts() { return counts_; }
  BadRows& bad_rows() { return bad_rows_; }

  // Makes finish() commit even if nothing was changed.
  void begin();
  // Comes before any write.
  void remove(const Filter& filter);
  // Whether the rows may be read with ReadRequest::may_pack. It may begin the transaction.
  bool takes_packed();
  // Rows as read.
  void write(const Chunk& chunk);
  // Deletes or marks rows by their keys, in the written types. Needs Intent::may_erase.
  void erase(const Batch& keys);

  // Commits with the link's progress. False if there was nothing to commit.
  bool finish(std::optional<FileRecord> file = std::nullopt);

 private:
  WriteRequest request() const;
  bool has_table_work() const;
  void send(const Chunk& read, const Chunk& shaped);
  void refuse(const Chunk& read, const RowProblems& problems);
  template <typename Call>
  auto tell_sink(const Call& call);

  Link* link_;
  Intent intent_;
  Sink* sink_;
  BadRows bad_rows_;
  Counts counts_;
  Time started_;
  Value watermark_before_;
  bool is_open_ = false;
  bool has_removed_ = false;
};

}  // namespace floodmark::sync
