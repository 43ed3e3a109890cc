#pragma once

#include <exception>
#include <future>
#include <vector>

#include "delimited/scanner.hpp"

namespace floodmark::delimited {

// Gives a scanner's records and errors in their order, while another thread scans the next block.
class ScanAhead {
 public:
  // The scanner must outlive this, and have no other user.
  explicit ScanAhead(Scanner& scanner) : scanner_(&scanner) {}
  ScanAhead(const ScanAhead&) = delete;
  ScanAhead& operator=(const ScanAhead&) = delete;
  ~ScanAhead() = default;

  // False at the end of the file.
  bool next(Record& record);

 private:
  static constexpr size_t kCacheLineBytes = 64;

  // Each thread has a cache line of its own to work on.
  struct alignas(kCacheLineBytes) Block {
    std::vector<Record> records;
    size_t count = 0;
    size_t taken = 0;
    bool is_last = false;
    std::exception_ptr error;  // comes after the records
  };

  void fill(Block& block);
  void take_next_block();

  Block current_;
  Block ahead_;
  Scanner* scanner_;
  std::future<void> filling_;  // last, since its destructor waits for the thread
};

}  // namespace floodmark::delimited
