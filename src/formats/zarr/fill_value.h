#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "formats/zarr/data_type.h"

namespace beacon::zarr {

inline constexpr int64_t kNotATime = std::numeric_limits<int64_t>::min();

// The bytes of one stored record, or the variable text, that `fill` stands for. Null gives zeros, and NaT for times.
std::string ParseFillValue(const Json& fill, const DataType& type);

// Empty unless `text` is base64.
std::optional<std::string> DecodeBase64(std::string_view text);

}  // namespace beacon::zarr
