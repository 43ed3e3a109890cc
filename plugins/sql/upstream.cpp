#include "sql/upstream.hpp"

#include <algorithm>

#include "floodmark/strings.hpp"
#include "sql/checkpoint_table.hpp"

namespace floodmark::sql {
namespace {

// How rows get into one table.
struct Supply {
  const Table* table = nullptr;
  std::vector<Filler> fillers;
  std::string caveat;

  bool may_be_late() const { return !fillers.empty() || !caveat.empty(); }
};

Supply supply_of(Session& session, const Table& table) {
  const CheckpointTable checkpoints(session, table.name);
  const Access access = session.access_to(checkpoints.name());
  Supply supply{.table = &table, .caveat = table.caveat};
  if (access == Access::absent) return supply;
  auto fillers = access == Access::denied ? std::nullopt : unless_refused(session, [&] {
    return std::optional(checkpoints.fillers());
  });
  if (fillers) {
    supply.fillers = std::move(*fillers);
  } else if (supply.caveat.empty()) {
    supply.caveat = "Another job may fill " + table.name.text() +
                    ", and rows that it brings late can be missed. To let this user see that: "
                    "GRANT SELECT (sink_table, watermark_column, floor) ON " +
                    session.dialect().quote_table(checkpoints.name());
  }
  return supply;
}

Upstream by_column(const Supply& supply, const std::string& column) {
  Upstream upstream{.caveat = supply.caveat};
  for (const Filler& filler : supply.fillers) {
    const std::string& its_column = filler.watermark_column;
    if (equal_ignoring_case(its_column, column)) {
      upstream.floors.push_back(filler.floor);
    } else if (upstream.caveat.empty()) {
      upstream.caveat = "Another job fills " + supply.table->name.text() +
                        (its_column.empty() ? " without a watermark" : " by " + its_column) +
                        ". Unless this database stamps " + column +
                        " itself, rows come late by it and can be missed. Give both jobs the same "
                        "watermark column, or set watermark.lookback.";
    }
  }
  return upstream;
}

// A floor of another kind would hold the source's for ever.
bool is_filled_by(const Supply& supply, const std::string& column, ValueKind kind) {
  return std::ranges::all_of(supply.fillers, [&](const Filler& filler) {
    return equal_ignoring_case(filler.watermark_column, column) &&
           (filler.floor.empty() || Value::parse(kind, filler.floor));
  });
}

std::string unknown_origin(const Supply& supply) {
  if (supply.fillers.empty()) return supply.caveat;
  return "Another job fills " + supply.table->name.text() +
         ", and the database does not tell whether the watermark column comes from there, so rows "
         "that it brings late can be missed. Select that column as it is from one table, outside "
         "any UNION, or set watermark.lookback.";
}

std::string unseen_among_sinks(Session& session, const Lineage& lineage) {
  for (const TableName& name : lineage.unseen()) {
    if (name.schema.empty()) continue;
    const Access access = unless_refused(
        session, [&] { return session.access_to(CheckpointTable(session, name).name()); });
    if (access == Access::absent) continue;
    return "Other jobs fill tables of " + name.schema + ", and this user cannot see what " +
           name.text() +
           " reads, so rows that they bring late can be missed. Let it see the definition, read "
           "the tables themselves, or set watermark.lookback.";
  }
  return {};
}

}  // namespace

// Only the table that the watermark column comes from may hold the floor. A lookup table that never
// changes would hold it for ever.
Upstream find_upstream(Session& session, const Lineage& lineage, const Names& watermark,
                       ValueKind kind) {
  std::vector<Supply> late;
  for (const Table* table : lineage.tables()) {
    if (Supply supply = supply_of(session, *table); supply.may_be_late()) {
      late.push_back(std::move(supply));
    }
  }
  const std::string unseen = unseen_among_sinks(session, lineage);
  if (late.empty() && unseen.empty()) return {};

  if (const auto origin = lineage.origin_of(watermark)) {
    const auto supply = std::ranges::find(late, origin->table, &Supply::table);
    return supply == late.end() ? Upstream{} : by_column(*supply, join(origin->columns));
  }
  if (late.empty()) return {.caveat = unseen};
  const bool reads_one_table = lineage.tables().size() == 1 && lineage.unseen().empty();
  if (reads_one_table && is_filled_by(late[0], join(watermark), kind)) {
    return by_column(late[0], join(watermark));
  }
  return {.caveat = unknown_origin(late[0])};
}

}  // namespace floodmark::sql
