#pragma once

#include <memory>

#include "array/array.h"
#include "formats/hdf5/datatype.h"

namespace beacon::hdf5 {

// The elements of one readable field of `records`, whose type is `type`. The field's own axes come last.
std::shared_ptr<const Array> MakeFieldArray(const Source& source, std::shared_ptr<const Array> records,
                                            const Datatype& type, const Field& field);

}  // namespace beacon::hdf5
