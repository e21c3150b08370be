#pragma once

#include <atomic>
#include <deque>

#include "formats/bbf/column.h"

namespace beacon::bbf {

// The dimensions of an entry's arrays are packed with their values, so knowing them all would take reading the whole
// file. An entry therefore has one axis, its rows, as long as its largest array; others are spread over it as they are
// read.
struct Entry {
  static constexpr uint32_t kNone = UINT32_MAX;

  uint64_t rows = 1;
  uint32_t largest = kNone;  // A column with a value for each row.
  // The first such column that was read. The others must have its dimensions.
  mutable std::atomic<uint32_t> pattern = kNone;
};

struct Contents {
  std::deque<Column> columns;
  std::deque<Entry> entries;
};

std::shared_ptr<const Array> EntryArrayOf(std::shared_ptr<const Contents> contents, uint64_t entry, uint32_t column,
                                          Shape shape);

}  // namespace beacon::bbf
