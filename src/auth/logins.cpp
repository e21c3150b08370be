#include "auth/logins.h"

#include <charconv>

#include "auth/crypto.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr unsigned kNamesAnAddress = 10;

int64_t Milliseconds(std::chrono::steady_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

}  // namespace

Logins::Logins(const AccessControl& access, LoginOptions options)
    : access_(access), options_(std::move(options)), key_(RandomKey()) {
  options_.admin_name = AsciiLower(options_.admin_name);
}

std::string Logins::HashOf(const std::string& name) const {
  if (name == options_.admin_name) return options_.admin_hash;
  const std::shared_ptr<const Policy> policy = access_.policy();
  return policy->users.contains(name) ? policy->users.at(name).password_hash : "";
}

Principal Logins::Identify(std::string_view authorization, const std::string& address) {
  if (authorization.empty()) return {};
  const std::string scheme = AsciiLower(authorization.substr(0, authorization.find(' ')));
  const std::string_view value = Trim(authorization.substr(scheme.size()));
  if (scheme == "bearer") return OfToken(value);
  const std::string pair = scheme == "basic" ? FromBase64(value).value_or("") : "";
  const size_t colon = pair.find(':');
  if (colon == std::string::npos) throw BadCredentials("the authorization must be Basic or Bearer");
  return LogIn(pair.substr(0, colon), pair.substr(colon + 1), address);
}

bool Logins::WasVerified(const std::string& name, const std::string& proof, const std::string& address) {
  const std::scoped_lock lock(mutex_);
  if (failures_.empty() || Clock::now() - failures_since_ > std::chrono::minutes(1)) {
    failures_.clear();
    failures_since_ = Clock::now();
  }
  const auto has_reached = [&](const std::string& key, unsigned most) {
    return failures_.contains(key) && failures_.at(key) >= most;
  };
  if (has_reached(address + ' ' + name, options_.most_failures) ||
      has_reached(address, kNamesAnAddress * options_.most_failures))
    throw TooManyFailures();
  return proofs_.contains(name) && AreSame(proofs_.at(name), proof);
}

Principal Logins::LogIn(std::string_view name, std::string_view password, const std::string& address) {
  Principal principal{AsciiLower(name), AsciiLower(name) == options_.admin_name};
  const std::string hash = HashOf(principal.name);
  const std::string proof = KeyedHash(key_, std::format("password {} {}", hash, password));
  if (WasVerified(principal.name, proof, address)) return principal;
  const std::scoped_lock one_at_a_time(hashing_);
  if (WasVerified(principal.name, proof, address)) return principal;
  // An unknown name takes as long as a known one.
  const bool is_right = IsPasswordOf(hash.empty() ? options_.admin_hash : hash, password) && !hash.empty();
  const std::scoped_lock lock(mutex_);
  if (!is_right) {
    ++failures_[address];
    ++failures_[address + ' ' + principal.name];
    throw BadCredentials("the user name or the password is wrong");
  }
  proofs_[principal.name] = proof;
  return principal;
}

std::string Logins::Token(const std::string& name, int64_t expiry) const {
  const std::string claim = std::format("{}.{}", expiry, ToBase64(name));
  return std::format("{}.{}", claim, KeyedHash(key_, std::format("token {} {}", claim, HashOf(name))));
}

std::string Logins::NewToken(const Principal& principal) const {
  return Token(principal.name, Milliseconds(Clock::now() + options_.token_life));
}

Principal Logins::OfToken(std::string_view token) const {
  const std::vector<std::string_view> parts = Split(token, ".");
  int64_t expiry = 0;
  std::from_chars(token.data(), token.data() + token.size(), expiry);
  const std::string name = parts.size() == 3 ? FromBase64(parts[1]).value_or("") : "";
  if (!AreSame(token, Token(name, expiry)) || expiry < Milliseconds(Clock::now()))
    throw BadCredentials("the token is wrong or has expired");
  return {name, name == options_.admin_name};
}

}  // namespace beacon
