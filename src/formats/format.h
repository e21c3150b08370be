#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "storage/store.h"

namespace beacon {

// One line of the table of array formats. It gives the format read_NAME, read_NAME_schema and FROM 'file.ext'.
struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;  // In lower case, with the dot.
  // Reads metadata only. Its errors leave the path to the caller.
  Dataset (*open)(const Store& store, const FileInfo& info);
  // If netCDF-c can read the format too: the environment variable that chooses it, when it is false.
  std::string_view own_reader_variable;
};

std::span<const Format> Formats();

// The format that the ending of `path` stands for, in any letter case, or null.
const Format* FormatOfPath(std::string_view path);

}  // namespace beacon
