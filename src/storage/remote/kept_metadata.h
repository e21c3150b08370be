#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "storage/store.h"

// Headers and chunk indexes of remote files, kept by their ETag from statement to statement. Thread-safe.
namespace beacon {

enum class Metadata : uint8_t { kHeader, kChunkIndex };

// As File::Read.
void ReadMetadata(const File& file, Metadata kind, uint64_t offset, MutableBytes out);

// Whether reading that part of a chunk index needs no request.
bool IsNodeAtHand(const File& file, ByteRange range);

// Whether anything is kept of such a file.
bool KeepsMetadata(const FileInfo& file);

// The rest is for storing chunk indexes beyond the process. The names of the nodes mean nothing elsewhere.
using NamedNodes = std::map<std::string, std::string>;

bool HasNodes(const FileInfo& file);
void RestoreNodes(const FileInfo& file, NamedNodes nodes);

// All of the file's nodes if some have been fetched since the last call; otherwise none.
NamedNodes TakeGrownNodes(const FileInfo& file);

}  // namespace beacon
