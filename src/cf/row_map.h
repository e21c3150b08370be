#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "array/array.h"

namespace beacon {

inline constexpr int64_t kNoRow = -1;

// Writes, for consecutive rows from `first`, an index along another axis or kNoRow.
using RowMap = std::function<void(uint64_t first, ReadContext& context, std::span<int64_t> indexes)>;

// `source` with its first axis replaced by `rows` rows. One that maps to none holds zeros.
std::shared_ptr<const Array> MapRows(std::shared_ptr<const Array> source, uint64_t rows, RowMap map);

// One byte a row: 1 if it maps to an index.
std::shared_ptr<const Array> MappedRows(uint64_t rows, RowMap map);

}  // namespace beacon
