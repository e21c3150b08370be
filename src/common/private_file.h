#pragma once

#include <optional>
#include <string>
#include <string_view>

// Small local files of the product's own, such as settings. Errors name the path.
namespace beacon {

// Empty only if there is no such file.
std::optional<std::string> ReadSmallFile(const std::string& path);

// Only its owner can read it. After a crash it is the old file or the new one, and after the return the new one.
void ReplacePrivateFile(const std::string& path, std::string_view contents);

}  // namespace beacon
