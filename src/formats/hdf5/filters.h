#pragma once

#include "array/codecs/pipeline.h"
#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

// The codecs of a filter pipeline message. An unknown filter gives a codec that throws an error naming it.
Pipeline ParseFilters(const Source& source, Bytes message);

}  // namespace beacon::hdf5
