#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "formats/container.h"
#include "storage/glob.h"
#include "storage/store.h"

namespace beacon {

// One line of the table of array formats. It gives the format read_NAME, read_NAME_schema and FROM 'file.ext'.
struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;  // In lower case, with the dot.
  // Reads metadata only. Its errors leave the path to the caller.
  Dataset (*open)(const Store& store, const FileInfo& info);
  // In place of `open`, if a file holds many datasets or has a history.
  std::unique_ptr<Container> (*open_container)(const ContainerRequest& request);
  // If its datasets are folders.
  FolderDatasets (*folders_in)(const Store& store);
  // One is named by its folder, and never searched for. It takes a Revision.
  bool is_repository = false;
  // If netCDF-c can read the format too: the environment variable that chooses it, when it is false.
  std::string_view own_reader_variable;
};

std::span<const Format> Formats();

// The format that the ending of `path` stands for, in any letter case, or null.
const Format* FormatOfPath(std::string_view path);

}  // namespace beacon
