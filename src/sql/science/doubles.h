#pragma once

#include <array>
#include <optional>

#include "duckdb/common/types/vector.hpp"

namespace beacon {

// Some vectors of doubles, row by row.
template <size_t kCount>
class DoubleRows {
 public:
  DoubleRows(duckdb::Vector* vectors, size_t rows) {
    for (size_t i = 0; i < kCount; ++i) vectors[i].ToUnifiedFormat(rows, columns_[i]);
  }

  // Empty if any is NULL.
  std::optional<std::array<double, kCount>> operator[](size_t row) const {
    std::array<double, kCount> values;
    for (size_t i = 0; i < kCount; ++i) {
      const size_t index = columns_[i].sel->get_index(row);
      if (!columns_[i].validity.RowIsValid(index)) return std::nullopt;
      values[i] = duckdb::UnifiedVectorFormat::GetData<double>(columns_[i])[index];
    }
    return values;
  }

 private:
  std::array<duckdb::UnifiedVectorFormat, kCount> columns_;
};

}  // namespace beacon
