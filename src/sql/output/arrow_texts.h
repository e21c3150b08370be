#pragma once

#include <memory>
#include <string>

#include "duckdb/common/arrow/arrow.hpp"
#include "duckdb/common/types/vector.hpp"

namespace beacon {

// Builds one column of Arrow's `utf8`, batch after batch. Batches that repeat one text, as an attribute does for all
// the rows of its file, share their buffers.
class ArrowTexts {
 public:
  // Returns the bytes that the rows take, shared or not.
  size_t Append(duckdb::Vector& texts, size_t count);
  ArrowArray FinishBatch();

 private:
  struct Buffers;

  std::shared_ptr<Buffers> own_;  // Null while the batch only repeats `text_`.
  std::string text_;
  size_t repeats_ = 0;
  std::shared_ptr<Buffers> shared_;  // Holds only `text_`.
};

}  // namespace beacon
