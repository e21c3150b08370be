#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beacon::tiff {

// <Item name="..." sample="0" role="scale">value</Item>
struct MetadataItem {
  std::string name;
  std::string role;
  std::string domain;
  std::optional<size_t> band;  // From 0. Empty for an item about the whole file.
  std::string value;
};

// The items in the XML of the GDAL_METADATA tag, as valid UTF-8. Throws if one is cut short.
std::vector<MetadataItem> ParseGdalMetadata(std::string_view xml);

}  // namespace beacon::tiff
