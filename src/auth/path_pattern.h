#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace beacon {

// The paths of a GRANT or a DENY. `*`, `?` and `[a-z]` stay within a name; `**` is any depth of folders.
class PathPattern {
 public:
  struct Match {
    bool is_named = false;         // The path, or a folder above it, as more than a bare `*`.
    bool is_below_star = false;    // A folder above it, by a last part that is a bare `*`.
    bool may_match_below = false;  // Something in it could match.
  };

  // Throws for a pattern that could never match as its writer meant.
  explicit PathPattern(std::string_view text);

  // One spelling for all that mean the same.
  const std::string& text() const { return text_; }

  Match Against(std::string_view path) const;

 private:
  std::string text_;
  std::vector<std::string> parts_;
};

}  // namespace beacon
