#pragma once

#include "sql/sql_sink.hpp"
#include "sqlite/session.hpp"

namespace floodmark::sqlite {

class SqliteSink final : public sql::SqlSink {
 public:
  SqliteSink(Settings settings, const std::shared_ptr<SqliteSession>& session, SinkSpec spec)
      : SqlSink(session, std::move(spec)), settings_(std::move(settings)), sqlite_(session.get()) {}

  std::unique_ptr<Source> read_back(const SourceSpec& spec) override;

 protected:
  std::string default_schema() override { return {}; }
  void prepare() override;
  void create_table() override;
  void widen_column(const std::string& name, const Column& wider) override;
  // The type of an undeclared column is guessed from its values, so the first rows can change it.
  bool was_retyped(const Column& before, const Column& now) const override {
    return now.native_type != before.native_type;
  }
  std::unique_ptr<sql::Merge> create_stage(const sql::Destination& target) override;
  Array fit(const Array& array, size_t rows, const Column& column,
            RowProblems& problems) const override;
  bool refuses_known_keys() const override { return true; }
  void load(const sql::Destination& destination, const Batch& batch) override;

 private:
  Settings settings_;
  SqliteSession* sqlite_;
};

}  // namespace floodmark::sqlite
