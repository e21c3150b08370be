#include "auth/path_pattern.h"

#include <fnmatch.h>

#include <bitset>

#include "common/error.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr size_t kMostParts = 63;

// How many parts of the pattern the names so far may have used up.
using Positions = std::bitset<kMostParts + 1>;

bool NameMatches(const std::string& part, std::string_view name) {
  return part == name || fnmatch(part.c_str(), std::string(name).c_str(), 0) == 0;
}

}  // namespace

PathPattern::PathPattern(std::string_view text) {
  if (text.starts_with('/') || text.starts_with("file:")) throw Error("'{}': give the path from the root", text);
  if (text.find('{') != std::string_view::npos) throw Error("'{}': give each alternative a rule of its own", text);
  for (const std::string_view part : Split(text, "/")) {
    if (part == "..") throw Error("'{}': a path cannot have '..'", text);
    if (part != "**" && part.find("**") != std::string_view::npos)
      throw Error("'{}': ** must stand alone between slashes", text);
    if (part != ".") parts_.emplace_back(part);
  }
  if (parts_.empty()) throw Error("the path is empty; '**' is every file");
  if (parts_.size() > kMostParts) throw Error("'{}' has more than {} parts", text, kMostParts);
  text_ = Join(parts_, "/");
  if (text.find("://") == parts_[0].size() - 1) text_.insert(parts_[0].size(), "/");
}

PathPattern::Match PathPattern::Against(std::string_view path) const {
  const size_t end = parts_.size();
  const auto skip_stars = [&](Positions& positions) {
    for (size_t i = 0; i < end; ++i) {
      if (positions[i] && parts_[i] == "**") positions.set(i + 1);
    }
  };
  Match match;
  Positions now(1);
  skip_stars(now);
  match.is_named = now[end];
  const std::vector<std::string_view> names = Split(path, "/");
  for (size_t n = 0; n < names.size() && now.any() && !match.is_named; ++n) {
    Positions next;
    for (size_t i = 0; i < end; ++i) {
      if (now[i] && parts_[i] == "**") {
        next.set(i);
      } else if (now[i] && NameMatches(parts_[i], names[n])) {
        next.set(i + 1);
      }
    }
    skip_stars(next);
    now = next;
    if (!now[end]) continue;
    // A Zarr store is one dataset, like the files beside it.
    const bool is_star = parts_.back() == "*" && n + 1 < names.size() && !names[n].ends_with(".zarr");
    (is_star ? match.is_below_star : match.is_named) = true;
  }
  match.may_match_below = now.reset(end).any();
  return match;
}

}  // namespace beacon
