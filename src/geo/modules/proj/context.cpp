#include "geo/modules/proj/context.h"

#include <dlfcn.h>

#include <filesystem>
#include <new>

#include "common/error.h"

namespace beacon {
namespace {

template <typename Result, typename... Arguments>
Result Refuse(Arguments... /*arguments*/) {
  return Result();
}

// The database that was installed with the library. PROJ_DATA may well name that of another version.
void UseOwnDatabase(PJ_CONTEXT* context) {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&proj_context_create), &library) == 0) return;
  const auto folder = std::filesystem::path(library.dli_fname).parent_path() / "../share/proj";
  std::error_code error;
  if (!std::filesystem::exists(folder / "proj.db", error)) return;
  const char* path = folder.c_str();
  proj_context_set_search_paths(context, 1, &path);
}

}  // namespace

ProjContext MakeContext() {
  static const PROJ_FILE_API no_files{1,      Refuse, Refuse, Refuse, Refuse, Refuse,
                                      Refuse, Refuse, Refuse, Refuse, Refuse};
  ProjContext context(proj_context_create());
  if (!context) throw std::bad_alloc();
  proj_log_func(context.get(), nullptr, Refuse);
  UseOwnDatabase(context.get());
  proj_context_set_enable_network(context.get(), 0);
  // This opens the database, which must come before files are refused.
  if (proj_context_get_database_path(context.get()) == nullptr) throw Error("cannot open PROJ's database, proj.db");
  proj_context_set_fileapi(context.get(), &no_files, nullptr);
  return context;
}

}  // namespace beacon
