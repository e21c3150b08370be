#pragma once

#include <cstdint>
#include <string_view>

#include "tables/csv/layout.h"
#include "tables/text/records.h"

namespace beacon {

struct HeaderPlace {
  char delimiter = ',';
  uint64_t records_above = 0;
  bool has_title = false;  // Whether any of those has text that the user has not asked to skip.
};

// From the first lines of a file.
HeaderPlace FindHeader(std::string_view start, const CsvOptions& options);

// Whether the record has cells, and all are numbers or times.
bool HasOnlyValues(const Record& record);

}  // namespace beacon
