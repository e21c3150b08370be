#pragma once

#include <string_view>

namespace beacon {

// A digest of the sources, the same in every program and library that was built from them.
std::string_view BuildIdentity();

}  // namespace beacon
