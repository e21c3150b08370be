#pragma once

#include <vector>

#include "array/dataset.h"
#include "formats/zarr/data_type.h"
#include "formats/zarr/json.h"

namespace beacon::zarr {

// Where xarray names the axes of a version 2 array. It is not a column.
inline constexpr std::string_view kDimensionsAttribute = "_ARRAY_DIMENSIONS";

// A value, or a list of values of one kind, keeps its type. Anything else but null becomes JSON text.
std::vector<Attribute> ConvertAttributes(const Json& attributes);

// Undoes the base64 in which xarray writes the _FillValue of floats and of byte strings in version 3.
void DecodeFillAttribute(const Member& member, std::vector<Attribute>& attributes);

}  // namespace beacon::zarr
