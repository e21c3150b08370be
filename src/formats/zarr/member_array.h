#pragma once

#include <memory>

#include "array/array.h"
#include "formats/zarr/data_type.h"

namespace beacon::zarr {

// One member of each record, as elements of its element_type(). That is `records` itself if they need no conversion.
std::shared_ptr<const Array> MemberOf(std::shared_ptr<const Array> records, const Member& member);

// Turns a block of the member's stored values, with nothing between them, into one of its elements.
void ConvertValues(const Member& member, Block& block, Buffer& spare);

}  // namespace beacon::zarr
