#include "delimited/reader.hpp"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "delimited/margins.hpp"
#include "floodmark/cell_text.hpp"
#include "floodmark/decimal.hpp"
#include "floodmark/source.hpp"
#include "floodmark/strings.hpp"

namespace floodmark::delimited {
namespace {

std::string column_name(const Layout& layout, size_t field) {
  return layout.names[field].empty() ? "column" + std::to_string(field + 1) : layout.names[field];
}

// Whether the number is written in the one way that its column's type would write it.
bool has_sole_spelling(std::string_view text, std::string_view respelled, int scale) {
  if (scale == 0) return is_plain_integer(text);
  const size_t point = respelled.find('.');
  return point != std::string_view::npos && std::cmp_equal(respelled.size() - point - 1, scale);
}

void check_against_earlier(const std::string& file, const Dialect& dialect,
                           const Conventions& earlier, const Conventions& own) {
  const auto refuse = [&](const std::string& what, Proposal proposal) {
    proposal.advice =
        "to read the earlier files again, empty the sink table and run "
        "`floodmark watermark reset`";
    throw Ambiguity(file, "unlike what was assumed for earlier files, has " + what,
                    {std::move(proposal)});
  };
  if (!dialect.decimal_mark && earlier.decimal_mark.is_refuted_by(own.decimal_mark)) {
    const size_t choice = own.decimal_mark.choice().value_or(0);
    refuse(choice == 0 ? "decimal points" : "decimal commas", propose_decimal_mark(choice));
  }
  if (!dialect.date_order && earlier.date_order.is_refuted_by(own.date_order)) {
    const size_t choice = own.date_order.choice().value_or(0);
    refuse(choice == 0 ? "the day first in dates" : "the month first in dates",
           propose_date_order(choice));
  }
}

bool proposes_anew(const Ambiguity& ambiguity, const Ambiguity& earlier) {
  return std::ranges::none_of(ambiguity.proposals(), [&](const Proposal& proposal) {
    return std::ranges::count(earlier.proposals(), proposal.option, &Proposal::option) > 0;
  });
}

bool has_leading_zero(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

// The text to parse for a column of numbers, which may lie in `spelled`. Empty if it does not fit.
std::optional<std::string_view> number_in(std::string_view text, const ColumnReading& reading,
                                          std::string& spelled) {
  if (!respell_number(text, reading.decimal_mark, spelled)) {
    const bool fits = reading.is_inferred ? is_special_float(text) : !has_leading_zero(text);
    return fits ? std::optional(text) : std::nullopt;
  }
  if (reading.is_key && !has_sole_spelling(text, spelled, reading.type.scale)) return std::nullopt;
  if (reading.type.is_integer() || reading.type.id == TypeId::decimal) drop_minus_of_zero(spelled);
  return spelled;
}

[[noreturn]] void refuse_width(Rows& rows, const Margins& margins) {
  const Error error = rows.width_error();
  margins.check_above_notes(rows);
  throw Error(error);
}

// Stored digests depend on this.
uint64_t digest_after(uint64_t digest, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), digest);
}

// Other programs print more digits than a float has, so the nearest one is what they meant.
template <typename Float>
bool append_nearest(ArrayBuilder& builder, std::string_view text) {
  const auto number = parse_number<Float>(text);
  if (number) builder.append(*number);
  return number.has_value();
}

bool append_plain_number(ArrayBuilder& builder, const ColumnReading& reading,
                         std::string_view text) {
  const Type& type = reading.type;
  const auto number = parse_plain_number(text);
  if (!number || (number->scale > 0 && reading.decimal_mark != '.') ||
      (reading.is_key && number->scale != type.scale)) {
    return false;
  }
  if (type.id == TypeId::float64) {
    builder.append(number->to_double());
    return true;
  }
  if (type.id != TypeId::decimal)
    return number->scale == 0 && builder.append_integer(number->unscaled);
  if (number->scale > type.scale || number->whole_digits > type.precision - type.scale)
    return false;
  builder.append<Int128>(number->unscaled * power_of_ten(type.scale - number->scale));
  return true;
}

bool append_iso_moment(ArrayBuilder& builder, TypeId type, std::string_view text) {
  const auto moment = parse_moment(text);
  if (!moment || is_infinite(moment->seconds)) return false;
  const auto micros = moment->to_micros();
  if (!micros) return false;
  if (type != TypeId::date) {
    builder.append(*micros);
    return true;
  }
  if (*micros % (kSecondsPerDay * kMicrosPerSecond) != 0) return false;
  builder.append(static_cast<int32_t>(moment->seconds / kSecondsPerDay));
  return true;
}

// A shortcut for values that are spelled as databases export them. If it returns false, it has
// appended nothing, and the value may still fit.
bool append_usual_value(ArrayBuilder& builder, const ColumnReading& reading,
                        std::string_view text) {
  switch (reading.type.id) {
    case TypeId::text:
      if (reading.type.precision != 0) return false;
      builder.append_bytes(text);  // the scanner has found it to be UTF-8
      return true;
    case TypeId::boolean:
      if (text != "true" && text != "false") return false;
      builder.append_boolean(text == "true");
      return true;
    case TypeId::int16:
    case TypeId::int32:
    case TypeId::int64:
    case TypeId::float64:
    case TypeId::decimal: return append_plain_number(builder, reading, text);
    case TypeId::date:
    case TypeId::timestamp:
    case TypeId::instant: return append_iso_moment(builder, reading.type.id, text);
    case TypeId::float32:
    case TypeId::number:
    case TypeId::time:
    case TypeId::binary:
    case TypeId::dynamic:
    case TypeId::uuid:
    case TypeId::json: break;
  }
  return false;
}

}  // namespace

struct Reader::Survey {
  std::vector<ColumnSurvey> columns;
  Conventions conventions;
  int64_t places = 0;
  int64_t repeated_header_line = 0;
  uint64_t digest = 0;
};

// An ambiguity is taken as settled in the likeliest way, only to find the next one.
Reader::Reader(Input input, const Dialect& dialect, Expectations expected)
    : input_(std::move(input)), expected_(std::move(expected)) {
  std::optional<Ambiguity> ambiguities;
  for (Dialect supposed = dialect;;) {
    try {
      examine(supposed);
      break;
    } catch (const Ambiguity& ambiguity) {
      if (ambiguities && !proposes_anew(ambiguity, *ambiguities)) break;
      ambiguities = ambiguities ? ambiguities->with(ambiguity) : ambiguity;
      for (const Proposal& proposal : ambiguity.proposals()) proposal.assume(supposed);
    } catch (const Error& error) {
      if (!ambiguities || error.error_class() != ErrorClass::bad_data) throw;
      break;
    }
  }
  if (ambiguities) throw Ambiguity(*ambiguities);
}

void Reader::examine(const Dialect& dialect) {
  columns_.clear();
  fields_.clear();
  layout_ = find_layout(input_, dialect);
  if (!layout_.titles.empty()) {
    remarks_.push_back(input_.name + ": the table starts below the title " +
                       excerpt(layout_.titles.front()) + "; options.skip_rows overrides that");
  }
  const Survey survey = survey_rows();
  row_count_ = survey.places;
  digest_ = survey.digest;
  Conventions& earlier = expected_.conventions[layout_.dialect.separator.value_or(',')];
  check_against_earlier(input_.name, dialect, earlier, survey.conventions);
  Conventions conventions = earlier;
  conventions |= survey.conventions;
  for (size_t field = 0; field < survey.columns.size(); ++field) {
    add_column(field, survey.columns[field], conventions);
  }
  if (survey.repeated_header_line > 0) check_repeated_header(survey.repeated_header_line);
  // What the file proves itself, it has not assumed.
  conventions.decimal_mark.assumed &= ~survey.conventions.decimal_mark.proved;
  conventions.date_order.assumed &= ~survey.conventions.date_order.proved;
  earlier |= conventions;
}

Reader::Survey Reader::survey_rows() const {
  const Names expected_names = names_of(expected_.columns);
  Survey survey;
  for (size_t field = 0; field < layout_.names.size(); ++field) {
    const std::string name = column_name(layout_, field);
    const auto known = find_name(expected_names, name);
    const bool has_type = known && !is_untyped(expected_.columns[*known]);
    survey.columns.emplace_back(layout_.dialect, has_type ? &expected_.columns[*known] : nullptr,
                                find_name(expected_.key, name).has_value());
  }
  Rows rows(input_, layout_);
  rows.scan_ahead();
  Margins margins(input_.name, layout_.dialect, survey.columns);
  survey.digest = digest_of_rows(0);
  bool is_finished = true;
  while (rows.next_of_any_width()) {
    if (!rows.has_right_width()) refuse_width(rows, margins);
    const Record& record = rows.record();
    survey.digest = digest_after(survey.digest, record.text());
    const size_t last = record.size() - 1;
    is_finished = record.has_line_end() || record.is_quoted(last) || last >= survey.columns.size();
    for (size_t field = 0; field < (is_finished ? survey.columns.size() : last); ++field) {
      if (const auto text = rows.cell(field)) survey.columns[field].see(*text, record.line());
    }
    if (!is_finished) see_unfinished_value(rows, survey);
    margins.see(rows);
  }
  margins.check();
  if (is_finished) {
    for (const ColumnSurvey& column : survey.columns) column.show_conventions(survey.conventions);
  }
  survey.places = rows.number();
  survey.repeated_header_line = rows.repeated_header_line();
  return survey;
}

// The file's last value has no line end after it, so more of it may come. If it does, the row is
// taken back, but a type or a convention could not be.
void Reader::see_unfinished_value(const Rows& rows, Survey& survey) const {
  for (const ColumnSurvey& column : survey.columns) column.show_conventions(survey.conventions);
  const size_t field = rows.record().size() - 1;
  const auto text = rows.cell(field);
  if (!text) return;
  if (survey.columns[field].is_cut_short(*text)) {
    throw error_at(input_.name, rows.record().line(),
                   "seems half-written: the file ends with " + excerpt(*text) + " and no line end",
                   "The next run loads it once it is complete. If it is, add the line end.");
  }
  survey.columns[field].see(*text, rows.record().line());
}

// Among numbers or dates, a copy of the header cannot be a row. Among text it can.
void Reader::check_repeated_header(int64_t line) {
  if (layout_.dialect.skip_repeated_headers) return;
  const auto has_type = [](const Column& column) { return column.type != Type{}; };
  if (std::ranges::none_of(columns_, has_type)) {
    throw ambiguity_at(input_.name, line, "repeats the header, but may be a row of data",
                       {"skip_repeated_headers", "true", "or false, to load such rows",
                        [](Dialect& supposed) { supposed.skip_repeated_headers = true; }});
  }
  remarks_.push_back(input_.name + ": line " + std::to_string(line) +
                     " repeats the header, and such lines are left out");
}

void Reader::add_column(size_t index, const ColumnSurvey& survey, Conventions& conventions) {
  const bool stray = layout_.dialect.header != false && layout_.names[index].empty();
  if (stray && !survey.has_values()) return;
  const std::string name = column_name(layout_, index);
  const ColumnReading reading = survey.conclude(conventions, input_.name, name);
  if (reading.odd_value) {
    remarks_.push_back(input_.name + ": column " + enclose(name) + " is read as text, since line " +
                       std::to_string(reading.odd_value->line) + " holds " +
                       reading.odd_value->text + "; if that means no value, set options.null");
  }
  columns_.push_back({name, reading.type});
  if (survey.is_untyped()) columns_.back().native_type = kUnknownType;
  fields_.push_back({index, name, reading});
}

uint64_t Reader::digest_of_rows(int64_t count) const {
  if (count > 0 && count == row_count_) return digest_;
  uint64_t digest = digest_after(0, join(layout_.names, "\n"));
  if (count == 0) return digest;
  for (Rows rows(input_, layout_); rows.next() && rows.number() <= count;) {
    digest = digest_after(digest, rows.record().text());
  }
  return digest;
}

Schema Reader::start(const Names& needed) {
  rows_.emplace(input_, layout_);
  read_columns_.clear();
  read_fields_.clear();
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (!find_name(needed, columns_[column].name)) continue;
    read_columns_.push_back(columns_[column]);
    read_fields_.push_back(fields_[column]);
  }
  return read_columns_;
}

std::optional<Chunk> Reader::next() {
  BatchBuilder builder(read_columns_);
  RowProblems problems;
  while (!builder.is_full() && rows_ && rows_->next()) {
    if (rows_->number() <= skipped_rows_) continue;
    for (size_t column = 0; column < read_fields_.size(); ++column) {
      const Field& field = read_fields_[column];
      const auto text = rows_->cell(field.index);
      if (text && append_value(builder.column(column), field.reading, *text)) continue;
      builder.column(column).append_null();
      if (!text || trim(*text).empty()) continue;
      problems.push_back(
          {builder.rows(), field.name, std::string(*text),
           "on line " + std::to_string(rows_->record().line()) + " does not fit " +
               field.reading.type.to_text() + " exactly",
           text_override_hint(field.name) + " If it means no value, set options.null."});
    }
    builder.end_row(rows_->record().byte_size() + read_fields_.size() * sizeof(int64_t));
  }
  if (builder.rows() == 0) return std::nullopt;
  return Chunk{.batch = builder.finish(), .problems = std::move(problems)};
}

bool Reader::append_value(ArrayBuilder& builder, const ColumnReading& reading,
                          std::string_view text) {
  if (append_usual_value(builder, reading, text)) return true;
  const TypeId type = reading.type.id;
  if (type == TypeId::text || type == TypeId::json) return append_parsed(builder, text);
  text = trim(text);
  const ValueKind kind = reading.type.value_kind();
  if (is_temporal(kind)) {
    return respell_moment(text, reading.dates, spelled_) == Respelled::done &&
           append_parsed(builder, spelled_);
  }
  if (type == TypeId::boolean && reading.is_inferred) {
    return (equal_ignoring_case(text, "true") || equal_ignoring_case(text, "false")) &&
           append_parsed(builder, text);
  }
  if (kind == ValueKind::integer || kind == ValueKind::decimal) {
    const auto number = number_in(text, reading, spelled_);
    if (!number) return false;
    text = *number;
  }
  if (reading.is_inferred) return append_parsed(builder, text);
  if (type == TypeId::float32) return append_nearest<float>(builder, text);
  if (type == TypeId::float64) return append_nearest<double>(builder, text);
  return append_parsed(builder, text);
}

}  // namespace floodmark::delimited
