#pragma once

#include <memory>

#include "array/array.h"
#include "array/read_context.h"
#include "array/selection.h"

namespace beacon {

// Whether other reads will want the same chunks.
enum class Sharing : uint8_t { kExclusive, kShared };

// Reads a non-empty selection and returns its elements, dense and in C order. They live until `out` is used again.
// Nothing is copied if the selection is a contiguous part of one chunk.
const uint8_t* ReadSelection(const std::shared_ptr<const Array>& array, const Selection& selection, Sharing sharing,
                             ReadContext& context, Block& out);

// Copies the elements of a `shape`, which lie `strides` elements apart in `from`, to `to` in C order.
void CopyStrided(const uint8_t* from, const Shape& shape, const Shape& strides, size_t element_size, uint8_t* to);

}  // namespace beacon
