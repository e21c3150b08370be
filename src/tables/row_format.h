#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace beacon {

// A format whose files hold rows, not arrays.
struct RowFormat {
  std::string_view name;
  std::string_view function;
  std::vector<std::string_view> extensions;  // In lower case, with the dot.
};

std::span<const RowFormat> RowFormats();

// The first format that the ending of `path` stands for, in any letter case, or null.
const RowFormat* RowFormatOfPath(std::string_view path);

}  // namespace beacon
