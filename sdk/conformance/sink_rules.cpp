// The rules for what a sink does with rows.

#include "conformance/rule.hpp"

namespace floodmark::conformance {
namespace {

Rows operator+(Rows rows, const Rows& more) {
  rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

void appends(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.writer(table);
  const SinkState before = writer.inspect();
  require(!before.table_exists && !before.has_rows && before.checkpoint.version == 0,
          "a table that was never written has rows or a checkpoint");
  writer.deliver(plain_rows(1, 3));
  // Nine rows in, the slice starts inside the second byte of a bitmap.
  const Rows slice{{"20", std::nullopt, "cut"}, {"21", "210", std::nullopt}};
  writer.begin();
  writer.write(plain_rows(3, 4));
  const Batch longer = chunk_of(plain_columns(), plain_rows(1, 9) + slice + plain_rows(1, 1)).batch;
  writer.sink().write({longer.slice(9, slice.size())});
  writer.commit();
  const SinkState after = writer.inspect();
  require(after.table_exists && after.has_rows, "inspect does not report the table and its rows");
  trial.require_stored(table, plain_rows(1, 3) + plain_rows(3, 4) + slice, "after two commits");
}

void takes_empty_input(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.writer(table);
  writer.begin();
  writer.commit();
  const SinkState state = writer.inspect();
  require(state.table_exists && !state.has_rows && state.checkpoint.version == 1,
          "a first commit without rows does not leave an empty table and a checkpoint");
  trial.require_stored(table, {}, "after a commit without rows");
  writer.deliver(plain_rows(1, 2));
  trial.require_stored(table, plain_rows(1, 2), "once rows have followed");
}

void upserts(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.keyed_writer(table);
  writer.deliver(plain_rows(1, 3));
  writer.request.keys_may_repeat = true;
  writer.begin();
  writer.write(plain_rows(2, 4, "second") + plain_rows(3, 3, "third"));
  writer.write(plain_rows(4, 4, "third"));
  writer.commit();
  trial.require_stored(table,
                       plain_rows(1, 1) + plain_rows(2, 2, "second") + plain_rows(3, 4, "third"),
                       "after an upsert");
}

void deletes(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.keyed_writer(table);
  writer.deliver(plain_rows(1, 3));
  Chunk chunk = chunk_of(plain_columns(), Rows{{"2", {}, {}}, {"9", {}, {}}} + plain_rows(4, 4));
  chunk.operations = {Operation::remove, Operation::remove, Operation::write};
  writer.request.may_delete = true;
  writer.begin();
  writer.sink().write(chunk);
  writer.commit();
  trial.require_stored(table, plain_rows(1, 1) + plain_rows(3, 4), "after a delete");
}

void replace_in(Trial& trial, const Filter& filter, const Rows& kept) {
  const std::string table = trial.new_table();
  Writer writer = trial.writer(table);
  if (trial.can(FM_CAN_UPSERT)) writer.request.key = {"id"};
  writer.deliver(plain_rows(1, 5));
  writer.begin();
  writer.sink().remove(filter);
  writer.write(plain_rows(3, 3, "second"));
  writer.commit();
  trial.require_stored(table, kept + plain_rows(3, 3, "second"), "after the replacement");
}

void replaces(Trial& trial) { replace_in(trial, {}, {}); }

void replaces_a_range(Trial& trial) {
  replace_in(trial, {Range::between({Value::integer(20), true}, {Value::integer(40), false})},
             plain_rows(1, 1) + plain_rows(4, 5));
}

void adds_a_column(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.writer(table);
  writer.deliver(plain_rows(1, 1));
  writer.request.columns.push_back({"added", {TypeId::text}});
  writer.request.added_columns = {"added"};
  writer.deliver({{"2", "20", "second", "new"}});
  trial.require_stored(table, plain_rows(1, 1) + plain_rows(2, 2, "second"), "with a new column");
  if (trial.has_quirk(kReadsBackKeys)) return;  // its first increment lacks the column
  if (const auto found = trial.stored(table, {"id", "added"})) {
    require_rows(*found, {{"1", std::nullopt}, {"2", "new"}}, "the new column");
  }
}

void reads_back(Trial& trial) {
  const std::string table = trial.new_table();
  Writer writer = trial.can(FM_CAN_UPSERT) ? trial.keyed_writer(table) : trial.writer(table);
  writer.deliver(plain_rows(1, 2));
  const auto source = writer.sink().read_back({.table = table});
  const size_t columns = source->describe().columns.size();
  require(columns == (trial.has_quirk(kReadsBackKeys) ? 1 : plain_columns().size()),
          std::to_string(columns) + " of 3 columns are read back, so the quirk " + kReadsBackKeys +
              (columns == 1 ? " must be declared" : " does not hold"));
  source->begin_snapshot();
  require_rows(read_rows(*source, {{"id"}}), {{"1"}, {"2"}}, "what is read back");
}

void takes_packed_rows(Trial& trial) {
  const Rows rows = plain_rows(1, 3) + Rows{{"4", std::nullopt, std::string(70'000, 'x')}};
  const std::string original = trial.new_table();
  trial.writer(original).deliver(rows);
  const Reading reading = trial.read({.table = original});
  const std::string table = trial.new_table();
  Writer writer = trial.writer(table);
  writer.request.columns = reading.info.columns;
  writer.begin();
  if (!writer.sink().takes_packed()) throw NotApplicable("the sink takes no packed rows");
  ReadRequest request = reading.all();
  request.may_pack = true;
  for (const Chunk& chunk : read_chunks(*reading.source, request)) writer.sink().write(chunk);
  reading.source->end_snapshot();
  writer.commit();
  trial.require_stored(table, rows, "after a commit of packed rows");
}

void sink_frees_its_rows(Trial& trial) {
  const Rows rows = plain_rows(1, 200, std::string(1000, 'x'));
  const std::string table = trial.new_table();
  require_steady_heap([&] {
    std::weak_ptr<const void> lent;
    size_t bytes = 0;
    {
      Writer writer = trial.writer(table);
      const Chunk chunk = chunk_of(plain_columns(), rows);
      lent = chunk.batch.columns.back().owner;
      bytes = chunk.batch.byte_size();
      writer.begin();
      writer.sink().write(chunk);
      writer.commit();
    }
    require(lent.expired(),
            "a batch is leaked: the sink took it, and was closed without releasing it");
    return bytes;
  });
}

}  // namespace

Rules sink_rules() {
  return {
      {"sink.append", "every row is kept, also from a slice of a batch", FM_CAN_APPEND, appends},
      {"sink.empty", "a first commit without rows makes an empty table", FM_CAN_APPEND,
       takes_empty_input},
      {"sink.upsert", "the last row of each key stays", FM_CAN_UPSERT, upserts},
      {"sink.delete", "a delete removes the row of its key, if any", FM_CAN_DELETE, deletes},
      {"sink.replace", "removing all rows spares those of the transaction", FM_CAN_REPLACE,
       replaces},
      {"sink.ranges", "removing a range keeps to its bounds", FM_CAN_REPLACE_RANGES,
       replaces_a_range},
      {"sink.columns", "a column can be added", FM_CAN_APPEND, adds_a_column},
      {"sink.read-back", "committed rows can be read back", FM_CAN_READ_BACK, reads_back},
      {"sink.packed", "rows that the connector's own source packs are kept",
       FM_CAN_APPEND | FM_CAN_READ_RANGES | FM_CAN_PACK, takes_packed_rows},
      {"sink.memory", "every batch is released", FM_CAN_APPEND, sink_frees_its_rows}};
}

}  // namespace floodmark::conformance
