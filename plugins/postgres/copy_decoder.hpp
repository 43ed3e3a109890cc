#pragma once

#include <optional>

#include "floodmark/batch.hpp"
#include "postgres/copy_rows.hpp"

namespace floodmark::postgres {

// Whether infinite dates and times, and NaN in a decimal, are passed on or reported as problems.
enum class SpecialValues { refuse, pass };

// Turns the output of a binary COPY into chunks.
class CopyDecoder {
 public:
  CopyDecoder(Schema columns, SpecialValues special_values);

  // Decodes the whole rows at the start of the stream's next bytes, and says how many bytes those
  // took. Throws if they are malformed.
  size_t decode(std::string_view bytes);
  bool has_ended() const { return rows_.has_ended(); }
  // The first chunk is small, so that the sink starts soon.
  bool is_full() const { return builder_.is_full() || (is_first_chunk_ && builder_.rows() >= 500); }
  Chunk finish();

 private:
  void decode_column(size_t column);
  template <typename Append>
  void each_field(size_t column, const Append& append);
  template <typename Decode>
  void each_fixed_field(size_t column, const Decode& decode_field);
  // These three give nothing for a value that they refuse.
  std::optional<int32_t> decode_date(size_t column, size_t row, int32_t days);
  std::optional<int64_t> decode_timestamp(size_t column, size_t row, int64_t micros);
  template <typename T>
  std::optional<T> special(size_t column, size_t row, T stand_in, const char* text);
  void refuse(size_t column, size_t row, const std::string& text);

  Schema columns_;
  SpecialValues special_values_;
  CopyRows rows_;
  BatchBuilder builder_;
  Chunk chunk_;
  std::vector<const char*> cursors_;  // the next field of each row that is being decoded
  bool is_first_chunk_ = true;
};

}  // namespace floodmark::postgres
