#pragma once

#include <string>
#include <utility>
#include <vector>

namespace beacon {

// A file for a result, as COPY would write it.
struct OutputTarget {
  std::string path;
  std::string format;  // By default, that of the path's ending.
  std::vector<std::pair<std::string, std::vector<std::string>>> options;
};

}  // namespace beacon
