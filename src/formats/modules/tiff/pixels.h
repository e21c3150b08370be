#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/array.h"
#include "formats/modules/tiff/image.h"

namespace beacon::tiff {

// One array (y, x) for each band. `fill` is the bytes of the value in absent chunks, or empty for zero.
std::vector<std::shared_ptr<const Array>> BandArrays(const std::shared_ptr<const Image>& image,
                                                     const std::string& fill);

// Part `index` of each element of `pixels`, in parts of `size` bytes. The pixels are read once for all their parts.
std::shared_ptr<const Array> SampleArray(std::shared_ptr<const Array> pixels, size_t index, size_t size);

}  // namespace beacon::tiff
