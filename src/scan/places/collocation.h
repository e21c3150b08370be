#pragma once

#include "scan/collection.h"
#include "scan/places/grid_layout.h"

namespace beacon {

struct CollocationOptions {
  Sampling sampling = Sampling::kNearest;
  std::optional<double> time_tolerance;  // In microseconds.
};

// Enough for linear sampling on four axes.
inline constexpr uint64_t kCollocationBytesPerPoint = 512;

// The variable's value at each of `count` points, or NaN. Each chunk that is needed is read once.
std::vector<double> Collocate(const Collection& collection, const std::string& variable,
                              std::span<const PointColumn> points, size_t count, CollocationOptions options,
                              Runtime& runtime);

}  // namespace beacon
