#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cf/encoding.h"

// Stored elements to values.
namespace beacon {

// Sets bit i of `validity` if element i is present, for whole words of 64. False if all `count` are present;
// `validity` may then be untouched.
bool FindMissing(const Encoding& encoding, const uint8_t* stored, size_t count, uint64_t* validity);

// Writes the values of numeric elements as encoding.type; times as int64 ticks. `validity` may be null.
void DecodeNumbers(const Encoding& encoding, const uint8_t* stored, size_t count, const uint64_t* validity,
                   uint8_t* values);

// The text of one kChar or kText element, which need not be valid UTF-8. Empty if it is missing.
std::optional<std::string_view> DecodeText(const Encoding& encoding, const uint8_t* element);

}  // namespace beacon
