#pragma once

#include <span>
#include <string>

#include "formats/icechunk/flat_table.h"
#include "storage/store.h"

namespace beacon::icechunk {

// The file outside the repository that a chunk `reference` of `manifest` names. Throws unless it lies below one of the
// `allowed` locations, and is still what it was when the reference was made.
FileInfo FindVirtualFile(const Store& store, const FlatTable& manifest, const FlatTable& reference,
                         std::span<const std::string> allowed);

}  // namespace beacon::icechunk
