#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "array/selection.h"
#include "common/local_file.h"
#include "export/column.h"

namespace beacon {

// Holds a result until all of it is known. Only then can a grid be laid out, and a fill value be chosen that no
// row has. Thread-safe.
class Spool {
 public:
  // Where the values of one column of one batch are.
  struct Part {
    size_t value_size = 0;
    bool is_text = false;
    bool is_constant = false;  // Only its first row is stored.
    uint64_t elements = 0;
    uint64_t characters = 0;
    std::optional<uint64_t> nulls;
  };

  struct Batch {
    uint64_t rows = 0;
    std::vector<Part> parts;
  };

  // The first `memory_bytes` stay in memory. The file has no name from the start, so nothing is left of it whatever
  // happens.
  Spool(const std::string& local_path, uint64_t memory_bytes);

  Part Put(ElementType type, const ColumnValues& values, size_t rows);
  void Get(const Part& part, IndexRange rows, ColumnValues& out) const;

 private:
  uint64_t Append(Bytes bytes);
  void Read(uint64_t offset, MutableBytes out) const;

  Buffer memory_;
  OutputFile file_;
  std::atomic<uint64_t> size_ = 0;
};

}  // namespace beacon
