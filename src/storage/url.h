#pragma once

#include <string>
#include <string_view>

namespace beacon {

// scheme://authority/key
struct Url {
  // `text` must be a URL.
  explicit Url(std::string_view text);

  std::string origin() const { return scheme + "://" + authority; }
  bool is_web() const { return scheme == "http" || scheme == "https"; }

  std::string scheme;  // In lower case.
  std::string authority;
  std::string key;  // As written, with any query.
};

bool IsUrl(std::string_view path);

// All but letters, digits, `-._~` and the characters in `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");
std::string PercentDecoded(std::string_view text);

// A URL in three parts, of which the two that may be credentials are empty unless they are.
struct SignedUrl {
  explicit SignedUrl(std::string_view url);

  bool has_credentials() const { return !user.empty() || !query.empty(); }

  std::string plain;
  std::string user;   // With its `@`.
  std::string query;  // With its `?`.
};

// Any text, with the passwords and signatures of its URLs left out.
std::string WithoutCredentials(std::string_view text);

}  // namespace beacon
