#pragma once

#include <optional>

#include "server/http/message.h"

namespace beacon::server {

// The workbench's file at that path, if it is one of those. They hold no data, so they need no login.
std::optional<HttpResponse> PageFile(std::string_view path);

}  // namespace beacon::server
