#include "formats/module.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "common/error.h"
#include "formats/module_path.h"

namespace beacon {
namespace {

using OpenFunction = decltype(&BeaconOpenDataset);

// A module is never unloaded: its arrays and exceptions outlive any one call.
OpenFunction Load(std::string_view name) {
  static std::mutex mutex;
  static std::map<std::string, OpenFunction, std::less<>> loaded;
  const std::scoped_lock lock(mutex);
  if (const auto found = loaded.find(name); found != loaded.end()) return found->second;
  void* module = dlopen(ModulePath(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = module != nullptr ? dlsym(module, "BeaconOpenDataset") : nullptr;
  if (function == nullptr) throw Error("cannot load the {} reader: {}", name, dlerror());
  return loaded.emplace(name, reinterpret_cast<OpenFunction>(function)).first->second;
}

}  // namespace

Dataset OpenWithModule(std::string_view name, const Store& store, const FileInfo& info) {
  Dataset dataset;
  Load(name)(store, info, dataset);
  return dataset;
}

}  // namespace beacon
