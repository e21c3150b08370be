#pragma once

#include <string>

// The names of the table functions that read files.
namespace beacon {

// `format` is in lower case, as after STORED AS. Throws if there is no such format.
std::string ReaderOfFormat(const std::string& format);

// By its ending. Empty if that is unknown.
std::string ReaderOfPath(const std::string& path);

}  // namespace beacon
