#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "formats/zarr/json.h"

namespace beacon::zarr {

// The metadata of one array or group.
struct Node {
  std::string path;  // Below the node that was opened, whose own is "".
  int version = 3;
  bool is_array = false;
  Json metadata;
  Json v2_attributes;

  const Json& attributes() const { return version == 2 ? v2_attributes : metadata["attributes"]; }
  bool is_sharded() const;
};

// A codec, a data type or the like: a name, or an object with a name and a configuration.
struct Extension {
  std::string_view name;
  const Json& configuration;

  static Extension Of(const Json& json) {
    return {json.Is<std::string>() ? json.Text() : json.Required("name").Text(), json["configuration"]};
  }
};

inline bool Node::is_sharded() const {
  return std::ranges::any_of(metadata.Required("codecs").Items(),
                             [](const Json& codec) { return Extension::Of(codec).name == "sharding_indexed"; });
}

// Whether a reader may ignore an extension or a field that it does not know.
inline bool IsOptional(const Json& extension) {
  const Json& flag = extension["must_understand"];
  return flag.Is<bool>() && !std::get<bool>(flag.value);
}

}  // namespace beacon::zarr
