#include "storage/url.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <format>

#include "common/text.h"

namespace beacon {
namespace {

constexpr std::string_view kSchemeEnd = "://";

bool IsAlphanumeric(char c) { return c > 0 && std::isalnum(c) != 0; }

bool HoldsCredential(std::string_view query) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {"sig", "signature", "token", "key", "secret", "password", "credential", "auth", "jwt"});
  return std::ranges::any_of(Split(query, "?&"), [&](std::string_view parameter) {
    const size_t equals = parameter.find('=');
    return equals != std::string_view::npos && HasEnding(parameter.substr(0, equals), kEndings);
  });
}

}  // namespace

Url::Url(std::string_view text) : scheme(AsciiLower(text.substr(0, text.find(kSchemeEnd)))) {
  text.remove_prefix(scheme.size() + kSchemeEnd.size());
  authority = text.substr(0, text.find('/'));
  key = text.substr(std::min(authority.size() + 1, text.size()));
}

bool IsUrl(std::string_view path) {
  const auto length = static_cast<size_t>(std::ranges::find_if_not(path, IsAlphanumeric) - path.begin());
  return length > 0 && path.substr(length).starts_with(kSchemeEnd);
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    if (IsAlphanumeric(c) || std::string_view("-._~").find(c) != std::string_view::npos ||
        kept.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += std::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return encoded;
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    i += is_escape ? 2 : 0;
  }
  return decoded;
}

SignedUrl::SignedUrl(std::string_view url) : plain(url) {
  if (!IsUrl(url)) return;
  const Url parts(url);
  if (const size_t mark = plain.find('?');
      parts.is_web() && mark != std::string::npos && HoldsCredential(url.substr(mark))) {
    query = plain.substr(mark);
    plain.erase(mark);
  }
  // A secret key may have slashes, but no bucket's name has a colon.
  const std::string_view rest = std::string_view(plain).substr(parts.scheme.size() + kSchemeEnd.size());
  const bool may_span_slashes = !parts.is_web() && parts.authority.find(':') != std::string::npos;
  user = rest.substr(0, rest.substr(0, may_span_slashes ? rest.size() : rest.find_first_of("/?")).rfind('@') + 1);
  plain.erase(parts.scheme.size() + kSchemeEnd.size(), user.size());
}

std::string WithoutCredentials(std::string_view text) {
  std::string result;
  for (size_t mark = text.find(kSchemeEnd); mark != std::string_view::npos; mark = text.find(kSchemeEnd)) {
    size_t start = mark;
    while (start > 0 && IsAlphanumeric(text[start - 1])) --start;
    // A quoted URL may have spaces. In a message, a colon and a space follow it.
    const size_t end = std::min({text.find_first_of("'\"\n", mark), text.find(": ", mark), text.size()});
    result.append(text.substr(0, start)).append(SignedUrl(text.substr(start, end - start)).plain);
    text.remove_prefix(end);
  }
  return result.append(text);
}

}  // namespace beacon
