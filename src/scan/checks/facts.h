#pragma once

#include "scan/checks/checks.h"
#include "scan/file_schema.h"

// What is learnt of each file, and the checks that compare the files by it.
namespace beacon::checks {

using Problems = std::vector<ArchiveProblem>;

// One way in which files may differ. Those with equal keys agree.
struct Trait {
  std::string kind;
  std::string variable;
  std::string key;
  std::string text;
};

struct Facts {
  std::string path;
  Problems problems;
  const FileSchema* schema = nullptr;
  std::vector<Trait> traits;          // Beyond those in the schema.
  std::vector<std::string> off_grid;  // Data variables.
  std::string places;                 // Equal for files with equal coordinates.
  std::string calendar_name;
  std::vector<std::string> timed;  // The data variables that change with time.
  Calendar calendar = Calendar::kStandard;
  std::vector<double> seconds;
};

void CheckTraits(const std::vector<const Facts*>& files, Problems& problems);
void CheckTimes(const std::vector<const Facts*>& files, Problems& problems);

std::string TimeText(Calendar calendar, double seconds);

}  // namespace beacon::checks
