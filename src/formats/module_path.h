#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <format>
#include <string>
#include <string_view>

#include "common/error.h"

namespace beacon {

// Modules lie beside the program or library that holds this code. dlopen's $ORIGIN will not do: under a sanitizer,
// which wraps dlopen, that is the sanitizer's folder.
inline std::string ModulePath(std::string_view name) {
  Dl_info symbol;
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&ModulePath), &symbol, &object, RTLD_DL_LINKMAP);
  const std::string_view library = object != nullptr ? static_cast<link_map*>(object)->l_name : "";
  std::error_code error;
  const auto own_path = std::filesystem::canonical(library.empty() ? "/proc/self/exe" : library, error);
  if (error) throw Error("cannot find the {} module: {}", name, error.message());
  return own_path.parent_path() / std::format("libbeacon_{}.so", name);
}

}  // namespace beacon
