#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>

#include "storage/remote/credentials.h"

namespace beacon::buckets {

using Names = std::initializer_list<const char*>;

// The first of these environment variables that is set, or "".
std::string Variable(Names names);
long NumberVariable(const char* name, long otherwise);

bool IsTrue(const std::string& text, bool otherwise = false);

// A secret, if one applies, and the environment behind it.
class Settings {
 public:
  explicit Settings(BucketSettings secret) : secret_(std::move(secret)) {}

  std::string Get(const std::string& option, Names variables = {}) const;

  // A secret's credentials are never mixed with those of the environment, unless it asks for the chain.
  bool uses_chain() const { return secret_.empty() || Get("provider") == "credential_chain"; }
  std::string Credential(const std::string& option, Names variables) const;

  // Never by default: outside a cloud, that address is somebody else's.
  static bool asks_instance() { return IsTrue(Variable({"BEACON_INSTANCE_CREDENTIALS"})); }

  // From the module of that name.
  Credentials AskChain(const char* module, bool may_ask_instance = true) const;

  const BucketSettings& secret() const { return secret_; }

 private:
  BucketSettings secret_;
};

// With a scheme, and without a final slash.
std::string EndpointUrl(std::string endpoint, bool uses_tls);

// Credentials that are found again before they expire. Thread-safe.
class RenewedCredentials {
 public:
  using Find = std::function<Credentials(const CheckCancelled&)>;

  explicit RenewedCredentials(Find find) : find_(std::move(find)) {}

  Credentials Get(const CheckCancelled& check);

 private:
  Find find_;
  std::mutex mutex_;
  Credentials credentials_;
  std::chrono::system_clock::time_point renewal_;
};

}  // namespace beacon::buckets
