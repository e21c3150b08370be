#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "array/array.h"
#include "common/vectorized.h"

namespace beacon {

// Maps the rows of a tile to the values of something that lies on only some of its axes. Both are in C order.
class Broadcast {
 public:
  Broadcast() = default;
  Broadcast(const Shape& tile, std::span<const size_t> axes);

  uint64_t value_count() const { return value_count_; }

  // Row i has value i.
  bool is_identity() const { return levels_.size() == 1 && levels_[0].stride == 1; }

  // Whether consecutive rows have consecutive values, not the same one. Either holds for `run_length` rows.
  bool steps_within_run() const { return levels_.back().stride == 1; }
  uint64_t run_length() const { return levels_.back().extent; }

  uint64_t ValueOf(uint64_t row) const;

  bool IsConstant(uint64_t first_row, uint64_t count) const {
    return count == 1 || (!steps_within_run() && (first_row % run_length()) + count <= run_length());
  }

  // Calls visit(rows before it, its first value, its length) for each run within the given rows.
  template <typename Visitor>
  void ForEachRun(uint64_t first_row, uint64_t count, Visitor&& visit) const {
    std::array<uint64_t, kMaxLevels> position;
    uint64_t value = 0;
    for (size_t i = levels_.size(); i-- > 0; first_row /= levels_[i].extent) {
      position[i] = first_row % levels_[i].extent;
      value += position[i] * levels_[i].stride;
    }
    const size_t last = levels_.size() - 1;
    for (uint64_t done = 0; done < count;) {
      const uint64_t length = std::min(count - done, levels_[last].extent - position[last]);
      visit(done, value, length);
      done += length;
      value -= position[last] * levels_[last].stride;
      position[last] = 0;
      for (size_t i = last; i-- > 0;) {
        value += levels_[i].stride;
        if (++position[i] < levels_[i].extent) break;
        value -= position[i] * levels_[i].stride;
        position[i] = 0;
      }
    }
  }

  void ValuesOf(uint64_t first_row, std::span<uint32_t> values) const;

  // Writes the value of each of the given rows. If there is only one value, the rows need not lie within the tile.
  template <typename T>
  void Spread(const T* values, uint64_t first_row, uint64_t count, T* out) const {
    ForEachRun(first_row, count, [&](uint64_t done, uint64_t value, uint64_t length) {
      if (steps_within_run()) {
        std::copy_n(values + value, length, out + done);
      } else {
        Vectorized([run = out + done, length, same = values[value]] { std::fill_n(run, length, same); });
      }
    });
  }

 private:
  // Each level at least doubles the rows, which fit in 64 bits.
  static constexpr size_t kMaxLevels = 64;

  // Neighbouring axes that are all present (or all absent) as one.
  struct Level {
    uint64_t extent;
    uint64_t stride;
  };

  std::vector<Level> levels_{{1, 1}};
  uint64_t value_count_ = 1;
};

}  // namespace beacon
