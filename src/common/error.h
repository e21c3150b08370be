#pragma once

#include <format>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace beacon {

// A failure that the user can act on: a missing or damaged file, a bad argument, a limit.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(std::format_string<Args...> text, Args&&... args)
      : std::runtime_error(std::vformat(text.get(), std::make_format_args(args...))) {}
};

// Runs `work` and puts `where()` in front of any Error from it, so that inner code need not know the file's name.
template <typename Where, typename Work>
decltype(auto) WithErrorContext(Where&& where, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    throw Error("{}: {}", std::forward<Where>(where)(), error.what());
  }
}

}  // namespace beacon
