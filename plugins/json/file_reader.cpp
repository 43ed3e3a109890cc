#include "json/file_reader.hpp"

#include <xxhash.h>

#include <algorithm>

#include "floodmark/cell_text.hpp"
#include "floodmark/present.hpp"
#include "floodmark/strings.hpp"
#include "json/columns.hpp"
#include "json/records.hpp"

namespace floodmark::json_files {
namespace {

// Stored digests depend on this.
uint64_t digest_after(uint64_t digest, const Record& record) {
  return XXH3_64bits_withSeed(record.text.data(), record.text.size(), digest);
}

bool is_named_as_lines(std::string_view file) {
  return file.find(".jsonl") != file.npos || file.find(".ndjson") != file.npos;
}

class JsonReader final : public files::FileReader {
 public:
  JsonReader(delimited::Input input, ReadOptions options, const files::TypeHints& hints)
      : input_(std::move(input)), options_(std::move(options)) {
    const Schema wanted = hints.wanted();
    columns_ = options_.declared;
    if (hints.are_all_columns) {
      columns_ = hints.known;
    } else {
      survey(wanted);
    }
    const Names names = names_of(wanted);
    for (Column& column : columns_) {
      const auto place = find_name(names, column.name);
      if (place && wanted[*place].native_type.empty()) column = {column.name, wanted[*place].type};
    }
    // An empty file is a table without rows, which has the columns that it had.
    if (columns_.empty()) columns_ = hints.known;
  }

  const Schema& columns() const override { return columns_; }
  int64_t rows() const override { return rows_; }
  Names remarks() const override { return remarks_; }
  void skip_rows(int64_t rows) override { skipped_rows_ = rows; }

  std::optional<uint64_t> digest_of_rows(int64_t count) const override {
    if (count == rows_) return digest_;
    uint64_t digest = 0;
    for (Records records(input_, options_.text); count > 0; --count) {
      const Record* record = records.next();
      if (record == nullptr) break;
      digest = digest_after(digest, *record);
    }
    return digest;
  }

  Schema start(const Names& needed) override {
    read_columns_ = columns_;
    std::erase_if(read_columns_,
                  [&](const Column& column) { return !find_name(needed, column.name); });
    picker_.emplace(read_columns_);
    Records& records = records_.emplace(input_, options_.text);
    for (int64_t row = 0; row < skipped_rows_; ++row) records.next();
    return read_columns_;
  }

  std::optional<Chunk> next() override {
    BatchBuilder builder(read_columns_);
    RowProblems problems;
    while (!builder.is_full()) {
      const Record* record = present(records_).next();
      if (record == nullptr) break;
      append_row(*record, builder, problems);
    }
    if (builder.rows() == 0) return std::nullopt;
    return Chunk{.batch = builder.finish(), .problems = std::move(problems)};
  }

 private:
  void survey(Schema earlier) {
    std::erase_if(earlier, is_untyped);
    json::ColumnSurvey survey({}, std::move(earlier));
    std::optional<Error> first_fault;
    bool has_objects = false;
    bool is_array = false;
    for (Records records(input_, options_.text); const Record* record = records.next(); ++rows_) {
      digest_ = digest_after(digest_, *record);
      is_array = record->place.item > 0;
      if (!record->is_broken()) {
        has_objects = true;
        if (options_.declared.empty()) add_to(survey, *record);
        continue;
      }
      if (has_objects && record->is_unfinished) {
        throw Error(ErrorClass::bad_data,
                    input_.name + " seems half-written: " + record->fault_with_place(),
                    "The next run loads it once it is complete. If it is, correct that record.");
      }
      if (first_fault) continue;
      first_fault.emplace(ErrorClass::bad_data,
                          input_.name + " holds no JSON object: " + record->fault_with_place(),
                          record->fault_hint());
    }
    if (first_fault && !has_objects) throw Error(*first_fault);
    if (!options_.declared.empty()) return;
    adopt_columns(survey);
    if (rows_ == 1 && !is_array && !is_named_as_lines(input_.name)) remark_on_nested_rows();
  }

  void add_to(json::ColumnSurvey& survey, const Record& record) const {
    try {
      survey.add(record.members);
    } catch (const Error& error) {
      throw Error(error.error_class(),
                  input_.name + ", " + record.place.text() + ": " + error.what(), error.hint());
    }
  }

  void adopt_columns(const json::ColumnSurvey& survey) {
    columns_ = survey.columns();
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!survey.has_type(i)) columns_[i].native_type = kUnknownType;
    }
  }

  // An API's answer that was saved whole has its rows in one member.
  void remark_on_nested_rows() {
    const auto is_nested = [](const Column& column) { return column.type.id == TypeId::json; };
    const auto nested = std::ranges::find_if(columns_, is_nested);
    if (nested == columns_.end()) return;
    remarks_.push_back(input_.name + " is one object, and so one row. If the rows are in its " +
                       enclose(nested->name) + ", make a file of that array");
  }

  bool append_value(ArrayBuilder& builder, json::Node value) {
    if (!options_.is_verbatim || builder.type().id != TypeId::json) {
      return json::append_field(builder, value, scratch_);
    }
    builder.append_bytes(value.spelling());
    return true;
  }

  void append_row(const Record& record, BatchBuilder& builder, RowProblems& problems) {
    const json::Node object(record.is_broken() ? "" : record.text);
    if (record.is_broken()) {
      problems.push_back({.row = builder.rows(),
                          .reason = input_.name + ": " + record.fault_with_place(),
                          .hint = record.fault_hint()});
    }
    present(picker_).pick(object, record.members, fields_);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const json::Node value = fields_[i];
      if (value.has_value() && append_value(builder.column(i), value)) continue;
      builder.column(i).append_null();
      if (!value.has_value()) continue;
      const Column& column = read_columns_[i];
      problems.push_back({builder.rows(), column.name, value.text(),
                          "in " + input_.name + ", " + record.place.text() + ", does not fit " +
                              column.type.to_text() + " exactly",
                          column.type == Type{} ? "It holds half a character. Correct the value."
                                                : text_override_hint(column.name)});
    }
    builder.end_row(record.text.size() + fields_.size() * sizeof(int64_t));
  }

  delimited::Input input_;
  ReadOptions options_;
  Schema columns_;
  int64_t rows_ = 0;
  uint64_t digest_ = 0;
  int64_t skipped_rows_ = 0;
  Names remarks_;
  // The read in progress.
  Schema read_columns_;
  std::optional<json::RowReader> picker_;
  std::optional<Records> records_;
  std::vector<json::Node> fields_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<files::FileReader> open_reader(delimited::Input input, const ReadOptions& options,
                                               const files::TypeHints& hints) {
  return std::make_unique<JsonReader>(std::move(input), options, hints);
}

}  // namespace floodmark::json_files
