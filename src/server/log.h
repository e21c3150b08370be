#pragma once

#include <cstdint>
#include <string>

#include "server/json.h"

// One JSON object a line, on standard error.
namespace beacon::server {

enum class Level : uint8_t { kDebug, kInfo, kWarn, kError };

// Before other threads start.
void SetLogLevel(const std::string& name);

void Log(Level level, std::string_view event, const Json& fields = Json::object());

}  // namespace beacon::server
