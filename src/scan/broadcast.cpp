#include "scan/broadcast.h"

namespace beacon {

Broadcast::Broadcast(const Shape& tile, std::span<const size_t> axes) {
  levels_.clear();
  for (size_t axis = tile.size(); axis-- > 0;) {
    if (tile[axis] == 1) continue;
    const bool is_present = std::ranges::find(axes, axis) != axes.end();
    if (!levels_.empty() && (levels_.back().stride != 0) == is_present) {
      levels_.back().extent *= tile[axis];
    } else {
      levels_.push_back({tile[axis], is_present ? value_count_ : 0});
    }
    if (is_present) value_count_ *= tile[axis];
  }
  if (levels_.empty()) levels_.push_back({1, 1});
  std::ranges::reverse(levels_);
}

uint64_t Broadcast::ValueOf(uint64_t row) const {
  uint64_t found = 0;
  ForEachRun(row, 1, [&](uint64_t, uint64_t value, uint64_t) { found = value; });
  return found;
}

void Broadcast::ValuesOf(uint64_t first_row, std::span<uint32_t> values) const {
  const uint32_t step = steps_within_run() ? 1 : 0;
  ForEachRun(first_row, values.size(), [&](uint64_t done, uint64_t first_value, uint64_t length) {
    Vectorized([out = values.data() + done, first = static_cast<uint32_t>(first_value), step,
                size = static_cast<uint32_t>(length)] {
      for (uint32_t i = 0; i < size; ++i) out[i] = first + (i & -step);
    });
  });
}

}  // namespace beacon
