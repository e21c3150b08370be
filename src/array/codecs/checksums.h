#pragma once

#include <cstdint>

#include "common/buffer.h"

namespace beacon {

enum class Checksum : uint8_t { kCrc32, kCrc32c, kAdler32 };

inline constexpr size_t kChecksumBytes = 4;

// Returns `in` without the little-endian checksum at its start or its end. Throws if that is wrong.
Bytes VerifyChecksum32(Checksum kind, bool is_at_start, Bytes in);

}  // namespace beacon
