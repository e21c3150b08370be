#pragma once

#include <memory>
#include <string>

#include "array/codecs/pipeline.h"
#include "formats/hdf5/dataspace.h"
#include "formats/hdf5/datatype.h"
#include "formats/hdf5/external_storage.h"
#include "formats/hdf5/layout.h"
#include "formats/hdf5/shared_messages.h"

namespace beacon::hdf5 {

// What HDF5 calls a dataset: an array of records of one type.
struct StoredDataset {
  Dataspace space;
  Datatype type;
  Layout layout;
  Pipeline filters;
  Bytes fill;                        // One record, or empty if the dataset defines none.
  const char* unreadable = nullptr;  // Why its records cannot be had, if they cannot.
  std::optional<std::vector<ExternalSegment>> external;
};

bool IsDataset(const ObjectHeader& header);

StoredDataset ReadDataset(const Source& source, SharedMessages& shared, const ObjectHeader& header);

// The records of a readable dataset, grown to `shape`. `fill` is one record, or empty for zeros.
// `external` holds its external segments, and is null if it has none.
std::shared_ptr<const Array> MakeRecordArray(const Source& source, const StoredDataset& dataset, const Shape& shape,
                                             const std::string& fill, std::shared_ptr<const File> external);

}  // namespace beacon::hdf5
