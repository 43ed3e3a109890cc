#pragma once

// Dates and times as text, in the proleptic Gregorian calendar and in no locale or zone. Years
// before 1 end in " BC", and the extreme numbers stand for "infinity" and "-infinity".

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace floodmark {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kInfinity = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kMinusInfinity = std::numeric_limits<int64_t>::min();

constexpr bool is_infinite(int64_t number) {
  return number == kInfinity || number == kMinusInfinity;
}

constexpr int64_t floor_divide(int64_t number, int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

struct Moment {
  int64_t seconds = 0;  // since 1970; UTC if it has a zone
  int32_t nanos = 0;
  bool has_zone = false;

  static Moment from_micros(int64_t micros);
  // Empty if it is too precise or too large.
  std::optional<int64_t> to_micros() const {
    if (is_infinite(seconds)) return seconds;
    int64_t micros = 0;
    if (nanos % 1000 != 0 || __builtin_mul_overflow(seconds, kMicrosPerSecond, &micros) ||
        __builtin_add_overflow(micros, nanos / 1000, &micros)) {
      return std::nullopt;
    }
    return micros;
  }
};

// Reads YYYY-MM-DD, optionally followed by T or a space, HH:MM[:SS[.fraction]] and Z or an offset.
std::optional<Moment> parse_moment(std::string_view text);
// Reads HH:MM[:SS[.fraction]] as microseconds since midnight.
std::optional<int64_t> parse_time_of_day(std::string_view text);

void append_date(std::string& out, int64_t days);
void append_time_of_day(std::string& out, int64_t seconds, int32_t nanos);
void append_moment(std::string& out, Moment moment, char separator, std::string_view zone);

}  // namespace floodmark
