#include "row_spool.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "floodmark/temporary_file.hpp"

namespace floodmark {
namespace {

constexpr int64_t kNullLength = -1;

[[noreturn]] void spool_failed() {
  const std::string why = std::generic_category().message(errno);
  throw Error(ErrorClass::transient, "cannot keep rows in " + temporary_folder() + ": " + why,
              "Make room there, or set TMPDIR to another folder.");
}

std::FILE* open_spool() {
  const int descriptor = open_temporary_file();
  if (descriptor < 0) spool_failed();
  std::FILE* file = ::fdopen(descriptor, "w+");
  if (file == nullptr) spool_failed();
  return file;
}

void put_text(Buffer& record, const std::string& text) {
  record.put(static_cast<int64_t>(text.size()));
  record.append(text);
}

int64_t take_number(std::string_view& record) {
  int64_t number = 0;
  std::memcpy(&number, record.data(), sizeof number);
  record.remove_prefix(sizeof number);
  return number;
}

std::optional<std::string> take_text(std::string_view& record) {
  const int64_t length = take_number(record);
  if (length == kNullLength) return std::nullopt;
  std::string text(record.substr(0, length));
  record.remove_prefix(length);
  return text;
}

Value take_position(std::string_view& record) {
  Value position{static_cast<ValueKind>(take_number(record))};
  position.whole = take_number(record);
  position.nanos = static_cast<int32_t>(take_number(record));
  position.bytes = take_text(record).value_or("");
  return position;
}

}  // namespace

RowSpool::RowSpool() : file_(open_spool(), std::fclose) {}

void RowSpool::add(const Value& position, const TextRow& row) {
  Buffer record;
  record.put(static_cast<int64_t>(position.kind));
  record.put(position.whole);
  record.put(int64_t{position.nanos});
  put_text(record, position.bytes);
  for (const auto& cell : row) {
    if (cell) {
      put_text(record, *cell);
    } else {
      record.put(kNullLength);
    }
  }
  const size_t length = record.size();
  if ((std::exchange(read_place_, -1) >= 0 && ::fseeko(file_.get(), size_, SEEK_SET) != 0) ||
      std::fwrite(&length, sizeof length, 1, file_.get()) != 1 ||
      std::fwrite(record.data(), length, 1, file_.get()) != 1) {
    spool_failed();
  }
  size_ += static_cast<int64_t>(sizeof length + length);
}

std::string_view RowSpool::record_at(int64_t place) {
  if (place == record_place_) return record_;
  size_t length = 0;
  if ((place != read_place_ && ::fseeko(file_.get(), place, SEEK_SET) != 0) ||
      std::fread(&length, sizeof length, 1, file_.get()) != 1) {
    spool_failed();
  }
  record_.resize(length);
  if (std::fread(record_.data(), length, 1, file_.get()) != 1) spool_failed();
  record_place_ = place;
  read_place_ = place + static_cast<int64_t>(sizeof length + length);
  return record_;
}

std::optional<RowSpool::Entry> RowSpool::step(int64_t& place) {
  if (place >= size_) return std::nullopt;
  std::string_view record = record_at(place);
  const int64_t next = place + static_cast<int64_t>(sizeof(size_t) + record.size());
  return Entry{take_position(record), std::exchange(place, next)};
}

TextRow RowSpool::row_of(const Entry& entry) {
  std::string_view record = record_at(entry.place);
  take_position(record);
  TextRow row;
  while (!record.empty()) row.push_back(take_text(record));
  return row;
}

}  // namespace floodmark
