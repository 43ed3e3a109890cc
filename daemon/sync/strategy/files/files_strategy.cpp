#include "sync/strategy/files/files_strategy.hpp"

#include <algorithm>
#include <utility>

#include "floodmark/position.hpp"
#include "floodmark/strings.hpp"
#include "model/json.hpp"
#include "sync/reconcile/deletes.hpp"
#include "sync/rows/watermark_column.hpp"
#include "sync/strategy/files/half_written_row.hpp"
#include "sync/strategy/files/key_census.hpp"

namespace floodmark::sync {
namespace {

// `from` is the first arrival that is not applied.
Waiting waiting_in(const Backlog& backlog, size_t from) {
  if (from == backlog.arrivals.size()) return {};
  const Arrival& next = backlog.arrivals[from];
  return {std::ssize(backlog.arrivals) - static_cast<int64_t>(from), time_of(next.time),
          from < backlog.ready ? next.name : ""};
}

template <typename Step>
void naming_the_file(const std::string& name, const Step& step) {
  try {
    step();
  } catch (const RetryWithPrecautions&) {
    throw;
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(name) != std::string_view::npos) throw;
    throw Error(error.error_class(), name + ": " + error.what(), error.hint());
  }
}

// Counts them, and then leaves only the two operations that sinks know, and none if it can.
void count_operations(Chunk& chunk, const WritePolicy& policy, FileRecord& file) {
  if (chunk.operations.empty()) {
    (policy.upserts() ? file.upserts : file.inserts) += static_cast<int64_t>(chunk.batch.rows);
    return;
  }
  const auto count = [&](Operation kind) { return std::ranges::count(chunk.operations, kind); };
  file.inserts += count(Operation::insert);
  file.updates += count(Operation::update);
  file.upserts += count(Operation::write);
  const int64_t deletes = count(Operation::remove);
  file.deletes += deletes;
  if (deletes > 0 && !policy.upserts()) {
    throw Error(ErrorClass::configuration, "it deletes rows, which an append job cannot do",
                "Set mode = \"upsert\", with a database, Delta or Iceberg as the sink.");
  }
  if (deletes == 0) chunk.operations.clear();
  for (Operation& operation : chunk.operations) {
    if (operation != Operation::remove) operation = Operation::write;
  }
}

// `operations` are those that count_operations() was given.
void count_as_rejected(const std::vector<size_t>& rows, const std::vector<Operation>& operations,
                       const WritePolicy& policy, FileRecord& file) {
  const Operation usual = policy.upserts() ? Operation::write : Operation::insert;
  for (const size_t row : rows) {
    const Operation operation = operations.empty() ? usual : operations[row];
    ++file.rejected;
    --(operation == Operation::insert   ? file.inserts
       : operation == Operation::update ? file.updates
                                        : file.upserts);
  }
}

// The files that commit together.
struct FileWindow {
  FileWindow(SinkTable& sink, const TransactionOptions& options, FileRecord first,
             Schema its_columns)
      : transaction(sink, options), record(std::move(first)), columns(std::move(its_columns)) {}

  // Whether the file only adds rows to a table that is as these files need it.
  bool can_take(const Increment& increment) const {
    return increment.columns == columns && !increment.has_operations && !increment.starts_over &&
           !increment.is_whole_table && !increment.withdraws_row;
  }

  SinkTransaction transaction;
  FileRecord record;  // it has the first file's name, and the counts of all
  Schema columns;
  size_t files = 0;  // that are written in full
  std::string last_name;
};

class FilesStrategy final : public Strategy {
 public:
  FilesStrategy(SourceTable& source, SinkTable& sink) : Strategy(source, sink) {
    sink.progress().strategy.read("position", cursor_);
    sink.progress().strategy.read("increment_columns", known_columns_);
  }

  StrategyPart stored() const override {
    return {.fields = {{"position", cursor_}, {"increment_columns", known_columns_}}};
  }
  void show(SyncStatus& status) const override { status.waiting = waiting_; }

  void reset() override {
    // A sink that hands its files over drops the table.
    if (appends_to_rows() && !ends_.sink_connector.can(FM_CAN_HAND_OVER)) {
      ends_.observer.warn("every file will be appended again, beside the rows that the sink has");
    }
    Strategy::reset();
  }

  void resume() override {
    if (cursor_.empty()) {
      refuse_to_append_twice();
    } else {
      check_sink_is_intact();
      check_identity();
    }
    sink_.set_identity(identity());
    // Until the next file, rows that were set aside can be tried again with these.
    if (!sink_.progress().rejected.empty()) adopt_columns(expected_columns());
  }

  SyncStatus run() override {
    const Backlog backlog = ends_.source.backlog(cursor_);
    if (!backlog.position.empty()) {
      cursor_ = backlog.position;
      sink_.keep_draft();
    }
    waiting_ = waiting_in(backlog, 0);
    ends_.observer.resumed(sink_.progress().nonce, sink_.status());
    ends_.source.acknowledge();  // the last run may have ended before it could
    apply_all(backlog);
    if (backlog.ready > 0) ends_.source.acknowledge();
    if (!backlog.holdup.empty()) sink_.notice(backlog.holdup);
    SyncStatus status = sink_.status();
    status.caught_up = backlog.ready == backlog.arrivals.size();
    return status;
  }

  Guarantee assess() override {
    return {.is_exact = true,
            .method = "each file commits with the source's position; next: " + preview(),
            .advice = source_.info().advice};
  }

  Plan plan() override {
    const std::string reads = preview();
    return {sink_.projection().written.empty() ? Names{} : table_changes(), reads};
  }

 private:
  bool appends_to_rows() const { return sink_.policy().appends() && sink_.state().has_rows; }

  void refuse_to_append_twice() const {
    const bool has_lineage = !sink_.progress().lineage.empty();
    const bool was_reset = sink_.state().checkpoint.version > 0 && !has_lineage;
    if (!appends_to_rows() || was_reset || (!has_lineage && sink_.is_sole_writer())) return;
    throw Error(ErrorClass::permanent,
                "the sink table " + enclose(ends_.job.sink.table) + " has rows from " +
                    (sink_.is_sole_writer() ? "a time when this job was set up differently"
                                            : "the jobs " + join(sink_.state().other_jobs)) +
                    ", so appending every file could double them",
                "If the job was renamed, set id to its old name. To append them all the same, run "
                "`floodmark watermark reset " +
                    ends_.job.name + "`.");
  }

  // The types that the files have had so far, unless the job declares others.
  Schema expected_columns() const {
    Schema columns = known_columns_;
    for (const ColumnOverride& change : ends_.job.columns) {
      if (!change.type) continue;
      const auto index = find_name(names_of(columns), change.column);
      (index ? columns[*index] : columns.emplace_back(Column{change.column})).type = *change.type;
    }
    return columns;
  }

  void adopt_columns(const Schema& columns) {
    source_.adopt_columns(columns);
    sink_.fit_columns();
  }

  Increment open_next() {
    Schema expected = expected_columns();
    for (Column& column : expected) {
      if (declared_type(ends_.job, column.name)) {
        column.native_type.clear();
      } else if (!is_untyped(column)) {
        column.native_type = kInferredType;
      }
    }
    return ends_.source.open_increment(expected);
  }

  void fit_sink_to(const Increment& increment) {
    if (increment.starts_over) known_columns_.clear();
    if (!increment.columns.empty()) adopt_columns(increment.columns);
  }

  void remember_columns(Schema columns) {
    const Projection& projection = sink_.projection();
    for (size_t i = 0; i < projection.carried; ++i) {
      // One without values that the sink cannot retype stays text in later files too.
      Column& column = columns[column_index(columns, projection.read[i].name, "the source")];
      if (is_untyped(column) && !is_untyped(projection.written[i])) column.native_type.clear();
    }
    const Names names = names_of(known_columns_);
    for (const Column& column : columns) {
      const auto index = find_name(names, column.name);
      (index ? known_columns_[*index] : known_columns_.emplace_back()) = column;
    }
  }

  // Says what waits.
  std::string preview() {
    const Backlog backlog = ends_.source.backlog(cursor_);
    std::string text = "no file";
    if (backlog.ready > 0) {
      const std::string& first = backlog.arrivals.front().name;
      naming_the_file(first, [&] { fit_sink_to(open_next()); });
      text = backlog.ready == 1 ? first : std::to_string(backlog.ready) + " files, from " + first;
    }
    return backlog.holdup.empty() ? text : text + "; " + backlog.holdup;
  }

  // A run can have thousands of files, and `status` should stay readable.
  void remark(const std::string& message) {
    constexpr size_t kMostNotices = 10;
    if (sink_.status().notices.size() < kMostNotices) return sink_.notice(message);
    ends_.observer.warn(message);
  }

  KeyCensus survey_keys(const Increment& increment) const {
    if (!sink_.policy().upserts()) return {};
    if (!increment.has_operations) return {.keys_repeat = true};
    return take_key_census(sink_, sink_.state().has_rows && !increment.starts_over);
  }

  void clear_or_warn(const Increment& increment, const std::string& name,
                     SinkTransaction& transaction) {
    const bool is_whole =
        increment.is_whole_table && sink_.policy().is_default && sink_.projection().key.empty();
    if (increment.starts_over || is_whole) {
      make_room_for_all(source_, sink_, transaction);
      transaction.rejected().forget_all();
      if (transaction.has_postponed_deletes()) {  // no later run would read this file again
        throw Error(ErrorClass::bad_data, transaction.postponed_deletes(),
                    "Delete the rows that refer to them, and run the job again.");
      }
    } else if (increment.is_repeat && sink_.policy().appends()) {
      remark(name +
             " has changed, so all its rows are appended again; with a key they would be upserted");
    }
    if (increment.starts_over) {
      sink_.notice("the source was made anew, so " + name + " replaces the sink's rows");
    }
  }

  // Each commit stores the whole list of files, so a long backlog takes few. A history table needs
  // a commit for each version of a row.
  size_t most_files_in_window(const Backlog& backlog) const {
    constexpr size_t kWindows = 20;
    if (sink_.policy().keeps_history || ends_.precautions.one_window_at_a_time) return 1;
    return backlog.ready / kWindows;
  }

  void apply_all(const Backlog& backlog) {
    std::unique_ptr<FileWindow> window;
    try {
      for (size_t i = 0; i < backlog.ready; ++i) {
        naming_the_file(backlog.arrivals[i].name, [&] { apply_next(backlog, i, window); });
      }
    } catch (const RetryWithPrecautions&) {
      throw;
    } catch (const Error& error) {
      // The files before a bad one must be loaded all the same, and the error must name it.
      const ErrorClass kind = error.error_class();
      const bool would_recur = kind == ErrorClass::bad_data || kind == ErrorClass::configuration ||
                               kind == ErrorClass::permanent;
      if (!would_recur || !window || most_files_in_window(backlog) <= 1) throw;
      Precautions next = ends_.precautions;
      next.one_window_at_a_time = true;
      throw RetryWithPrecautions(error, next);
    }
  }

  // A file that cannot be opened holds back none of those before it.
  Increment open_next_after(std::unique_ptr<FileWindow>& window) {
    try {
      return open_next();
    } catch (const Error&) {
      if (window) commit(window);
      throw;
    }
  }

  // `window` is the open one, if any, before and after.
  void apply_next(const Backlog& backlog, size_t index, std::unique_ptr<FileWindow>& window) {
    constexpr int64_t kFullWindowBytes = int64_t{16} << 20;
    const std::string& name = backlog.arrivals[index].name;
    Increment increment = open_next_after(window);
    if (window && !window->can_take(increment)) commit(window);
    if (!window) fit_sink_to(increment);
    const FileRecord record{.name = name, .arrived = waiting_.since};
    waiting_ = waiting_in(backlog, index + 1);
    if (increment.columns.empty()) {
      return remark(
          name +
          " is not loaded yet: it has no columns, or ends in its header, without a line end");
    }
    if (!window) {
      const KeyCensus census = survey_keys(increment);
      window =
          std::make_unique<FileWindow>(sink_,
                                       TransactionOptions{.may_erase = census.has_deletes,
                                                          .keys_may_repeat = census.keys_repeat},
                                       record, increment.columns);
      window->record.duplicate_inserts = census.duplicate_inserts;
    }
    write_file(increment, name, *window);
    const bool continues = increment.position.starts_with(kContinuedPosition);
    if (!continues) cursor_.clear();
    cursor_.append(increment.position, continues ? kContinuedPosition.size() : 0);
    remember_columns(std::move(increment.columns));
    if (!continues || increment.has_operations || alters_table() || index + 1 == backlog.ready ||
        window->files >= most_files_in_window(backlog) ||
        window->transaction.counts().bytes_read >= kFullWindowBytes) {
      commit(window);
    }
  }

  void write_file(const Increment& increment, const std::string& name, FileWindow& window) {
    SinkTransaction& transaction = window.transaction;
    transaction.set_file(name);
    clear_or_warn(increment, name, transaction);
    bool withdraws_row = increment.withdraws_row;
    if (!withdraws_row) transaction.begin();
    Counts& counts = transaction.counts();
    source_.read(sink_.projection().request_for({}), counts, [&](Chunk chunk) {
      if (std::exchange(withdraws_row, false)) {
        withdraw_row(sink_, transaction, chunk);
        return transaction.begin();
      }
      const std::vector<Operation> operations = chunk.operations;
      count_operations(chunk, sink_.policy(), window.record);
      transaction.write(chunk);
      count_as_rejected(transaction.last_refused_rows(), operations, sink_.policy(), window.record);
    });
    if (increment.has_operations)
      counts.rows_replicated = counts.rows_written + counts.rows_deleted;
    ++window.files;
    window.last_name = name;
  }

  bool alters_table() const {
    return !sink_.state().table_exists || sink_.schema_change().alters_table();
  }

  void commit(std::unique_ptr<FileWindow>& window) {
    FileRecord record = window->record;
    if (window->files > 1) {
      record.name += " to " + window->last_name + " (" + std::to_string(window->files) + " files)";
    }
    const bool alters = alters_table();
    window->transaction.commit(record);
    window.reset();
    if (alters) sink_.reload_columns();
    if (record.duplicate_inserts > 0) {
      remark(record.name + " inserts " + std::to_string(record.duplicate_inserts) +
             " keys that were there already; the later row replaced the earlier");
    }
  }

  std::string cursor_;    // the source's own bytes, which say what it has delivered
  Schema known_columns_;  // every column that its files have had
  Waiting waiting_;
};

}  // namespace

std::unique_ptr<Strategy> make_files_strategy(SourceTable& source, SinkTable& sink) {
  return std::make_unique<FilesStrategy>(source, sink);
}

}  // namespace floodmark::sync
