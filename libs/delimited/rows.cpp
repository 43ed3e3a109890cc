#include "delimited/rows.hpp"

#include <utility>

#include "delimited/formulas.hpp"
#include "floodmark/strings.hpp"

namespace floodmark::delimited {
namespace {

constexpr int64_t kMostRowsOfUnits = 2;

bool is_dos_end_mark(const Record& record) {
  return !record.has_line_end() && record.text() == "\x1A\n";
}

}  // namespace

Rows::Rows(const Input& input, const Layout& layout)
    : name_(input.name),
      layout_(&layout),
      scanner_(input, layout.dialect),
      least_fields_(layout.names.size()),
      is_below_header_(layout.dialect.header != false) {
  if (layout.dialect.header == false) return;
  while (least_fields_ > 0 && layout.names[least_fields_ - 1].empty()) --least_fields_;
}

bool Rows::next() {
  if (!next_of_any_width()) return false;
  if (!has_right_width()) throw width_error();
  return true;
}

bool Rows::next_of_any_width() {
  while (next_above_footer()) {
    ++number_;
    if (repeats_header()) {
      if (repeated_header_line_ == 0) repeated_header_line_ = record_.line();
      continue;
    }
    is_below_header_ = is_below_header_ && number_ <= kMostRowsOfUnits &&
                       !first_number_or_date(record_).has_value();
    if (!is_below_header_ || layout_->dialect.skip_units != true) return true;
  }
  return false;
}

bool Rows::repeats_header() const {
  const Names& header = layout_->header;
  if (record_.size() != header.size() || layout_->dialect.skip_repeated_headers == false) {
    return false;
  }
  for (size_t field = 0; field < header.size(); ++field) {
    if (trim(record_[field]) != header[field]) return false;
  }
  return true;
}

bool Rows::next_above_footer() {
  const int64_t footer_rows = layout_->dialect.skip_footer.value_or(0);
  if (!next_record()) return false;
  if (footer_rows > 0) {
    possible_footer_.push_back(record_);
    while (std::cmp_less_equal(possible_footer_.size(), footer_rows)) {
      if (!next_record()) return false;
      possible_footer_.push_back(record_);
    }
    record_ = std::move(possible_footer_.front());
    possible_footer_.pop_front();
  }
  return true;
}

std::optional<std::string_view> Rows::cell(size_t field) const {
  if (field >= record_.size()) return std::nullopt;
  const Dialect& dialect = layout_->dialect;
  std::string_view text = record_[field];
  if (text.empty() && dialect.null_text == R"("")") return std::nullopt;
  if (!record_.is_quoted(field)) {
    if (dialect.trim) text = trim(text);
    if (text == dialect.null_text) return std::nullopt;
  }
  return dialect.guard ? without_guard(text, *dialect.guard) : text;
}

bool Rows::next_record() {
  while (ahead_ ? ahead_->next(record_) : scanner_.next(record_)) {
    if (record_.line() < layout_->first_data_line) continue;
    if (layout_->dialect.is_verbatim) return true;
    if (!record_.is_blank() && !is_dos_end_mark(record_)) return true;
    if (rows_above_first_blank_ == 0) rows_above_first_blank_ = number_;
  }
  return false;
}

size_t Rows::count_fields() const {
  size_t fields = record_.size();
  while (fields > layout_->names.size() && !record_.is_filled(fields - 1)) --fields;
  return fields;
}

bool Rows::has_right_width() const {
  const size_t fields = count_fields();
  return fields >= least_fields_ && fields <= layout_->names.size();
}

Error Rows::width_error() const {
  const size_t width = layout_->names.size();
  const size_t fields = count_fields();
  return error_at(name_, record_.line(),
                  "has " + std::to_string(fields) + (fields == 1 ? " field" : " fields") +
                      " where the table has " + std::to_string(width) + "; it starts with " +
                      excerpt(record_[0]),
                  fields < width ? "The file may be cut short. If the line is a note below the "
                                   "table, set options.skip_footer."
                                 : "Put values that hold the separator in quotes, or set "
                                   "options.separator or options.skip_rows.");
}

}  // namespace floodmark::delimited
