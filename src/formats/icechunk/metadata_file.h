#pragma once

#include <string>

#include "formats/icechunk/flat_table.h"
#include "storage/store.h"

namespace beacon::icechunk {

enum class FileKind : uint8_t { kSnapshot = 1, kManifest = 2, kRepository = 6 };

// The FlatBuffer in a file of metadata. Errors name the file.
Buffer ReadMetadata(const Store& store, const FileInfo& file, FileKind kind);

// Throws if there is none. A bucket sends `read_ahead` bytes with the answer.
FileInfo NeedFile(const Store& store, const std::string& path, uint64_t read_ahead = 8 << 20);

// The id in a slot, as it is spelled in the names of files.
std::string IdAt(const FlatTable& table, size_t slot);

// In upper case. Throws unless it is an id, and so safe in a path.
std::string CheckedId(std::string_view text);

}  // namespace beacon::icechunk
