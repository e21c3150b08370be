#include "common/module.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "common/error.h"

namespace beacon {
namespace {

// Modules lie beside the program or library that holds this code, or once it is installed, in lib/. dlopen's $ORIGIN
// will not do: under a sanitizer, which wraps dlopen, that is the sanitizer's folder.
std::filesystem::path OwnFolder() {
  Dl_info symbol;
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&OwnFolder), &symbol, &object, RTLD_DL_LINKMAP);
  const std::string_view library = object != nullptr ? static_cast<link_map*>(object)->l_name : "";
  std::error_code error;
  const auto own_path = std::filesystem::canonical(library.empty() ? "/proc/self/exe" : library, error);
  if (error) throw Error("cannot find the folder of the modules: {}", error.message());
  const std::filesystem::path folder = own_path.parent_path();
  return folder.filename() == "bin" ? folder.parent_path() / "lib" : folder;
}

}  // namespace

std::string ModuleFolder() { return OwnFolder(); }

void* FindInModule(std::string_view name, const char* symbol) {
  static const std::filesystem::path folder = OwnFolder();
  void* module = dlopen((folder / std::format("libbeacon_{}.so", name)).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = module != nullptr ? dlsym(module, symbol) : nullptr;
  if (address == nullptr) throw Error("cannot load the {} module: {}", name, dlerror());
  return address;
}

}  // namespace beacon
