#pragma once

#include <cstdint>

#include "storage/store.h"

// Headers and chunk indexes of remote files, kept by their ETag from statement to statement. Thread-safe.
namespace beacon {

// As File::Read.
void ReadMetadata(const File& file, uint64_t offset, MutableBytes out);

// Whether that read needs no request.
bool IsMetadataAtHand(const File& file, ByteRange range);

}  // namespace beacon
