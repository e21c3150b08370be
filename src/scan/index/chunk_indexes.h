#pragma once

#include "scan/source.h"

// The nodes that have been fetched of a remote file's chunk indexes, as a shard of its own. Each level of them would
// cost a round trip. These do nothing for other files.
namespace beacon {

void LoadChunkIndexes(const Source& source, const FileInfo& file);
void SaveChunkIndexes(const Source& source, const FileInfo& file);

}  // namespace beacon
