#pragma once

#include <string>
#include <string_view>

// Code that is built on large libraries is a module, LAYER/modules/NAME, loaded when a query first needs it.
// Linking those libraries would lengthen the start of every command by more than most queries take.
namespace beacon {

// Where the modules and the workbench are installed.
std::string ModuleFolder();

// The address of `symbol` in the module `name`, which is never unloaded. Thread-safe.
void* FindInModule(std::string_view name, const char* symbol);

template <typename Function>
Function* ModuleFunction(std::string_view name, const char* symbol) {
  return reinterpret_cast<Function*>(FindInModule(name, symbol));
}

}  // namespace beacon
