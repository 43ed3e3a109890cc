#include "floodmark/calendar.hpp"

#include <array>
#include <charconv>
#include <chrono>

namespace floodmark {
namespace {

// std::chrono ends at the year 32767, so years are shifted by whole cycles of the calendar.
constexpr int64_t kYearsPerCycle = 400;
constexpr int64_t kDaysPerCycle = 146'097;

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool number(size_t least_digits, size_t most_digits, int64_t& out) {
    size_t count = 0;
    for (out = 0; count < most_digits && at_digit(); ++count) out = out * 10 + take_digit();
    return count >= least_digits;
  }
  bool two_digits(int64_t& out) {
    if (rest_.size() < 2 || !is_digit(rest_[0]) || !is_digit(rest_[1])) return false;
    out = (rest_[0] - '0') * 10 + (rest_[1] - '0');
    rest_.remove_prefix(2);
    return true;
  }
  bool clock(int64_t& seconds, int32_t& nanos) {
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    if (!two_digits(hour) || !skip(':') || !two_digits(minute)) return false;
    if (skip(':') && (!two_digits(second) || (skip('.') && !fraction(nanos)))) return false;
    seconds = hour * 3600 + minute * 60 + second;
    return minute < 60 && second < 60 && seconds + (nanos > 0 ? 1 : 0) <= kSecondsPerDay;
  }
  bool zone_offset(int64_t& seconds) {
    seconds = 0;
    if (skip('Z') || skip('z')) return true;
    const bool west = skip('-');
    if (!west && !skip('+')) return false;
    for (int64_t unit = 3600; unit >= 1 && (unit == 3600 || !done()); unit /= 60) {
      int64_t part = 0;
      if (unit < 3600) skip(':');
      if (!two_digits(part) || part >= (unit == 3600 ? 24 : 60)) return false;
      seconds += (west ? -part : part) * unit;
    }
    return true;
  }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }
  int take_digit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }
  bool fraction(int32_t& nanos) {
    if (!at_digit()) return false;
    for (int32_t unit = 100'000'000; unit > 0 && at_digit(); unit /= 10) {
      nanos += take_digit() * unit;
    }
    return true;
  }

  std::string_view rest_;
};

std::optional<int64_t> days_since_1970(int64_t year, int64_t month, int64_t day) {
  const int64_t cycles = floor_divide(year, kYearsPerCycle);
  const std::chrono::year_month_day date{
      std::chrono::year(static_cast<int>(year - cycles * kYearsPerCycle)),
      std::chrono::month(static_cast<unsigned>(month)),
      std::chrono::day(static_cast<unsigned>(day))};
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() + cycles * kDaysPerCycle;
}

// Dates and times are put together here, since appending to a string digit by digit is slow.
class TimeText {
 public:
  std::string_view view() const { return {text_.data(), size_}; }
  void put(char c) { text_[size_++] = c; }
  // At least two digits.
  void put_number(int64_t number) {
    if (number < 0 || number > 99) {
      size_ = std::to_chars(&text_[size_], text_.data() + text_.size(), number).ptr - text_.data();
      return;
    }
    put(static_cast<char>('0' + number / 10));
    put(static_cast<char>('0' + number % 10));
  }

  // Returns the era's suffix, which belongs at the very end.
  std::string_view put_day(int64_t days) {
    const int64_t cycles = floor_divide(days, kDaysPerCycle);
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(days - cycles * kDaysPerCycle))};
    const int64_t year = static_cast<int>(date.year()) + cycles * kYearsPerCycle;
    const int64_t year_of_era = year > 0 ? year : 1 - year;
    put_number(year_of_era / 100);
    put_number(year_of_era % 100);
    put('-');
    put_number(static_cast<unsigned>(date.month()));
    put('-');
    put_number(static_cast<unsigned>(date.day()));
    return year > 0 ? "" : " BC";
  }

  void put_clock(int64_t seconds, int32_t nanos) {
    put_number(seconds / 3600);
    put(':');
    put_number(seconds / 60 % 60);
    put(':');
    put_number(seconds % 60);
    if (nanos == 0) return;
    put('.');
    for (int64_t rest = nanos; rest > 0; rest = rest % kTenthOfSecond * 10) {
      put(static_cast<char>('0' + rest / kTenthOfSecond));
    }
  }

 private:
  static constexpr int64_t kTenthOfSecond = 100'000'000;  // in nanoseconds

  std::array<char, 64> text_{};
  size_t size_ = 0;
};

}  // namespace

Moment Moment::from_micros(int64_t micros) {
  if (is_infinite(micros)) return {micros};
  const int64_t fraction = (micros % kMicrosPerSecond + kMicrosPerSecond) % kMicrosPerSecond;
  return {floor_divide(micros, kMicrosPerSecond), static_cast<int32_t>(fraction * 1000)};
}

// Without these marks, GCC takes what follows so many early returns for rare, and leaves it slow.
[[gnu::hot, gnu::flatten]] std::optional<Moment> parse_moment(std::string_view text) {
  if (text == "infinity") return Moment{kInfinity};
  if (text == "-infinity") return Moment{kMinusInfinity};
  const bool before_christ = text.ends_with(" BC");
  if (before_christ) text.remove_suffix(3);

  TimeScanner scanner(text);
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  if (!scanner.number(4, 7, year) || year == 0 || !scanner.skip('-') ||
      !scanner.two_digits(month) || !scanner.skip('-') || !scanner.two_digits(day)) {
    return std::nullopt;
  }
  const auto days = days_since_1970(before_christ ? 1 - year : year, month, day);
  if (!days) return std::nullopt;

  Moment moment;
  if ((scanner.skip('T') || scanner.skip(' ')) && !scanner.clock(moment.seconds, moment.nanos)) {
    return std::nullopt;
  }
  moment.seconds += *days * kSecondsPerDay;
  if (scanner.done()) return moment;

  int64_t offset = 0;
  scanner.skip(' ');
  if (!scanner.zone_offset(offset) || !scanner.done()) return std::nullopt;
  return Moment{moment.seconds - offset, moment.nanos, true};
}

std::optional<int64_t> parse_time_of_day(std::string_view text) {
  TimeScanner scanner(text);
  Moment time;
  if (!scanner.clock(time.seconds, time.nanos) || !scanner.done()) return std::nullopt;
  return time.to_micros();
}

void append_date(std::string& out, int64_t days) {
  if (is_infinite(days)) {
    out += days > 0 ? "infinity" : "-infinity";
  } else {
    TimeText text;
    const std::string_view era = text.put_day(days);
    out += text.view();
    if (!era.empty()) out += era;
  }
}

void append_time_of_day(std::string& out, int64_t seconds, int32_t nanos) {
  TimeText text;
  text.put_clock(seconds, nanos);
  out += text.view();
}

void append_moment(std::string& out, Moment moment, char separator, std::string_view zone) {
  if (is_infinite(moment.seconds)) {
    append_date(out, moment.seconds);
    return;
  }
  const int64_t days = floor_divide(moment.seconds, kSecondsPerDay);
  TimeText text;
  const std::string_view era = text.put_day(days);
  text.put(separator);
  text.put_clock(moment.seconds - days * kSecondsPerDay, moment.nanos);
  out += text.view();
  if (!zone.empty()) out += zone;
  if (!era.empty()) out += era;
}

}  // namespace floodmark
