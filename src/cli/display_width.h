#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace beacon {

// The terminal columns that printable UTF-8 `text` takes.
size_t DisplayWidth(std::string_view text);

// `text`, cut and ended with an ellipsis if it takes more than `width` columns.
std::string Shortened(std::string_view text, size_t width);

}  // namespace beacon
