#include "server/log.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "common/error.h"
#include "common/text.h"

namespace beacon::server {
namespace {

constexpr std::array<std::string_view, 4> kNames{"debug", "info", "warn", "error"};
Level least_level = Level::kInfo;

}  // namespace

void SetLogLevel(const std::string& name) {
  const auto* found = std::ranges::find(kNames, AsciiLower(name) == "trace" ? "debug" : AsciiLower(name));
  if (found == kNames.end()) throw Error("the log level must be debug, info, warn or error, not '{}'", name);
  least_level = static_cast<Level>(found - kNames.begin());
}

void Log(Level level, std::string_view event, const Json& fields) {
  if (level < least_level) return;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  Json line{
      {"time", std::format("{:%FT%T}Z", now)}, {"level", kNames.at(static_cast<size_t>(level))}, {"event", event}};
  line.update(fields);
  const std::string text = ToText(line) + '\n';
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace beacon::server
