#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace beacon::server {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as a client may send them, are replaced.
inline std::string ToText(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace beacon::server
