#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scan/runtime.h"
#include "scan/source.h"

namespace beacon {

struct GridSummary {
  std::vector<std::string> dimensions;
  Shape sizes;
  std::vector<std::string> variables;  // All that can be read on this grid.
  bool is_default = false;
  uint64_t files = 0;
};

// Every distinct grid of the source's files, the default ones first.
std::vector<GridSummary> ListGrids(const Source& source, Runtime& runtime);

}  // namespace beacon
