#pragma once

#include <deque>
#include <optional>
#include <string_view>

#include "delimited/layout.hpp"
#include "delimited/scan_ahead.hpp"

namespace floodmark::delimited {

// The records of a file that are rows of its table: no title, header, units, blank row or footer.
class Rows {
 public:
  // The layout must outlive this.
  Rows(const Input& input, const Layout& layout);

  // From now on another thread reads and splits the file. That pays where a core is idle.
  void scan_ahead() { ahead_.emplace(scanner_); }
  // Moves to the next row. False at the end; throws if the row has too few or too many fields.
  bool next();
  bool next_of_any_width();
  bool has_right_width() const;
  Error width_error() const;
  // Whether the row stands where units would, and holds no number or date.
  bool may_hold_units() const { return is_below_header_; }
  bool follows_first_blank_row() const {
    return number_ > 1 && rows_above_first_blank_ == number_ - 1;
  }
  const Record& record() const { return record_; }
  // The row's place, from 1. Units and repeated headers have places too.
  int64_t number() const { return number_; }
  // The first line at which the header has come again; 0 if it has not.
  int64_t repeated_header_line() const { return repeated_header_line_; }
  // A field of the row; empty for NULL.
  std::optional<std::string_view> cell(size_t field) const;

 private:
  bool next_record();
  bool next_above_footer();
  bool repeats_header() const;
  size_t count_fields() const;

  std::string name_;
  const Layout* layout_;
  Scanner scanner_;
  std::optional<ScanAhead> ahead_;
  Record record_;
  std::deque<Record> possible_footer_;
  int64_t number_ = 0;
  int64_t repeated_header_line_ = 0;
  size_t least_fields_ = 0;  // up to the last that has a name
  bool is_below_header_;
  int64_t rows_above_first_blank_ = 0;
};

}  // namespace floodmark::delimited
