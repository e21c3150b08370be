#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/hdf5/cursor.h"
#include "storage/store.h"

// The records of a contiguous dataset can be kept as raw bytes in other files.
namespace beacon::hdf5 {

struct ExternalSegment {
  std::string path;
  ByteRange range;  // The last segment may be without end.
};

std::vector<ExternalSegment> ParseExternalSegments(const Source& source, Bytes message);

// The first `size` bytes of the segments, end to end. Throws if a file is missing or short, or is not in or below the
// folder of `owner`, the file that names them.
std::shared_ptr<const File> JoinSegments(const Store& store, const FileInfo& owner,
                                         const std::vector<ExternalSegment>& segments, uint64_t size);

}  // namespace beacon::hdf5
