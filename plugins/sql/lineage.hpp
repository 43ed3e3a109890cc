#pragma once

#include <deque>
#include <map>

#include "sql/mentions.hpp"
#include "sql/session.hpp"

namespace floodmark::sql {

// The tables behind a source, and the one that a column comes from. Use it within a reading
// transaction.
class Lineage {
 public:
  // `source` is a table or a view, or else has the columns of `query`.
  Lineage(Session& session, const Table& source, const std::string& query);
  Lineage(const Lineage&) = delete;
  Lineage& operator=(const Lineage&) = delete;
  ~Lineage() = default;

  // Without views.
  std::vector<const Table*> tables() const;
  // What else the source reads: views and tables that this user may not see, and functions.
  const std::vector<TableName>& unseen() const { return unseen_; }

  struct Origin {
    const Table* table = nullptr;  // one of tables()
    Names columns;
  };
  // Where the database says that all of these columns come from one table.
  std::optional<Origin> origin_of(const Names& columns) const;

 private:
  // A table, a view or the source's query.
  struct Relation {
    Table table;
    std::string query;
  };

  void add_inputs(const std::string& query);
  // Adds it, with all that it reads, if it is new.
  const Relation* find(const TableName& name);
  std::optional<Origin> trace(std::string column) const;

  Session* session_;
  std::deque<Relation> relations_;                      // the first is the source's
  std::map<std::string, const Relation*> by_spelling_;  // as queries and the catalog have it
  std::vector<TableName> unseen_;
};

}  // namespace floodmark::sql
