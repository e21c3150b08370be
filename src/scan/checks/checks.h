#pragma once

#include <string>
#include <vector>

#include "scan/source.h"

namespace beacon {

struct ArchiveProblem {
  std::string file;
  std::string kind;
  std::string variable;  // Empty if it is the whole file's.
  std::string detail;

  auto operator<=>(const ArchiveProblem&) const = default;
};

// What is wrong with the files, each compared with what most of them have. Without `reads_data`, it reads only headers
// and coordinates.
std::vector<ArchiveProblem> CheckFiles(const Source& source, bool reads_data, Runtime& runtime);

}  // namespace beacon
