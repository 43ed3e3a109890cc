#include "delimited/scan_ahead.hpp"

#include <utility>

namespace floodmark::delimited {

bool ScanAhead::next(Record& record) {
  while (current_.taken == current_.count) {
    if (current_.error) std::rethrow_exception(current_.error);
    if (current_.is_last) return false;
    take_next_block();
  }
  std::swap(record, current_.records[current_.taken++]);
  return true;
}

// The first block is scanned here, so that a small file needs no thread.
void ScanAhead::take_next_block() {
  if (filling_.valid()) {
    filling_.get();
  } else {
    fill(ahead_);
  }
  std::swap(current_, ahead_);
  if (!current_.is_last) filling_ = std::async(std::launch::async, [this] { fill(ahead_); });
}

void ScanAhead::fill(Block& block) {
  constexpr size_t kBlockBytes = size_t{512} * 1024;
  constexpr size_t kMostRecords = 4096;
  constexpr size_t kMostKeptBytes = 1024;
  // Records are reused for their memory, but a long one would hold on to too much.
  for (Record& record : block.records) {
    if (record.byte_size() > kMostKeptBytes) std::exchange(record, {});
  }
  block.count = block.taken = 0;
  try {
    for (size_t bytes = 0; bytes < kBlockBytes && block.count < kMostRecords; ++block.count) {
      if (block.count == block.records.size()) block.records.emplace_back();
      block.is_last = !scanner_->next(block.records[block.count]);
      if (block.is_last) return;
      bytes += block.records[block.count].byte_size();
    }
  } catch (...) {
    block.error = std::current_exception();
    block.is_last = true;
  }
}

}  // namespace floodmark::delimited
