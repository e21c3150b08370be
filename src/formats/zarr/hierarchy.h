#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/zarr/node.h"
#include "storage/store.h"

// Finding the metadata of a hierarchy in a Store. An entry file is one that makes its folder an array or a group.
namespace beacon::zarr {

bool IsEntryFile(std::string_view path);

// The entry file of `folder`, if it has one; of several, that of the newest version, and the consolidated one.
std::optional<FileInfo> FindEntryFile(const Store& store, const std::string& folder);

bool IsArrayEntry(const Store& store, const FileInfo& entry);

// Of the text of a zarr.json.
Node ParseNode(std::string path, std::string_view text);

// The node of `entry` and all below it, sorted by path. Lists the folders of groups, unless the metadata is
// consolidated, and never those of arrays.
std::vector<Node> ReadHierarchy(const Store& store, const FileInfo& entry);

}  // namespace beacon::zarr
