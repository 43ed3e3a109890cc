#pragma once

#include <memory>

#include "sync/context.hpp"

namespace floodmark::sync {

class HistoryChanges;

// Shows a history table as a plain one that holds the current rows. What is written to that, and
// removed from it, opens and closes versions. So windows, deletes and repairs need not know.
class HistorySink final : public Sink {
 public:
  // The context has the real sink.
  explicit HistorySink(const Context& context);
  HistorySink(const HistorySink&) = delete;
  HistorySink& operator=(const HistorySink&) = delete;
  ~HistorySink() override;

  SinkState inspect() override;
  void begin(const WriteRequest& request) override;
  void remove(const Filter& filter) override;
  RowProblems write(const Chunk& chunk) override;
  // After the last write(). Corrects the counts to the rows that made a difference.
  void write_versions(Counts& counts);
  void execute(const UserStatement& statement) override { real_.sink.execute(statement); }
  void commit(const Checkpoint& checkpoint) override;
  void abort() override;
  std::unique_ptr<Source> read_back(const SourceSpec& spec) override;
  void cancel() noexcept override { real_.sink.cancel(); }

 private:
  Context real_;
  bool table_exists_ = false;
  bool writes_rows_ = false;
  std::unique_ptr<HistoryChanges> changes_;  // until they are written as versions
};

}  // namespace floodmark::sync
