#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "auth/access_control.h"
#include "common/error.h"

namespace beacon {

class BadCredentials : public Error {
  using Error::Error;
};

class TooManyFailures : public Error {
 public:
  TooManyFailures() : Error("too many failed logins; try again in a minute") {}
};

struct LoginOptions {
  std::string admin_name = "beacon-admin";
  std::string admin_hash;
  std::chrono::seconds token_life{3600};
  // In a minute, for one name from one address. An address has ten times as many for all names.
  unsigned most_failures = 10;
};

// Tells who a client is. Thread-safe.
class Logins {
 public:
  Logins(const AccessControl& access, LoginOptions options);

  // From the value of an Authorization header, which is Basic or Bearer; anonymous if it is empty.
  Principal Identify(std::string_view authorization, const std::string& address);

  Principal LogIn(std::string_view name, std::string_view password, const std::string& address);

  // It ends with its time, its user's password, or this process.
  std::string NewToken(const Principal& principal) const;

 private:
  using Clock = std::chrono::steady_clock;

  // Empty if there is no such login.
  std::string HashOf(const std::string& name) const;
  std::string Token(const std::string& name, int64_t expiry) const;
  Principal OfToken(std::string_view token) const;
  // Throws if the client has failed too often.
  bool WasVerified(const std::string& name, const std::string& proof, const std::string& address);

  const AccessControl& access_;
  LoginOptions options_;
  std::string key_;
  std::mutex hashing_;  // Guesses take at most one core.
  std::mutex mutex_;
  std::map<std::string, std::string> proofs_;  // By name: of the password that was last right. It spares Argon2.
  std::map<std::string, unsigned> failures_;
  Clock::time_point failures_since_;
};

}  // namespace beacon
