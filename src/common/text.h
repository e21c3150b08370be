#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace beacon {

// `bytes` with each invalid sequence replaced by U+FFFD.
std::string ToValidUtf8(std::string_view bytes);

bool IsAscii(std::string_view text);

bool IsValidUtf8(std::string_view text);

std::string AsciiLower(std::string_view text);

// In any letter case. `endings` are in lower case.
bool HasEnding(std::string_view path, std::span<const std::string_view> endings);

// `text` between two `mark`s, with those in it doubled: a string or a name of SQL, or a cell of CSV.
std::string Quoted(std::string_view text, char mark);

// Without leading and trailing white space.
std::string_view Trim(std::string_view text);

// Without the NULs and blanks that pad a fixed-width string.
std::string_view TrimPadding(std::string_view text);

std::string Join(std::span<const std::string> parts, std::string_view separator);

// The non-empty parts between any of the `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators);

}  // namespace beacon
