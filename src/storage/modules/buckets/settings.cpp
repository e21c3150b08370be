#include "storage/modules/buckets/settings.h"

#include <charconv>
#include <cstdlib>

#include "common/error.h"
#include "common/module.h"
#include "common/text.h"

namespace beacon::buckets {

std::string Variable(Names names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && value[0] != 0) return value;
  }
  return "";
}

long NumberVariable(const char* name, long otherwise) {
  const std::string text = Variable({name});
  if (text.empty()) return otherwise;
  uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != 0) throw Error("{} must be a whole number, not '{}'", name, text);
  return number;
}

bool IsTrue(const std::string& text, bool otherwise) {
  const std::string word = AsciiLower(text);
  return word.empty() ? otherwise : word == "true" || word == "1" || word == "yes" || word == "on";
}

std::string Settings::Get(const std::string& option, Names variables) const {
  return secret_.contains(option) ? secret_.at(option) : Variable(variables);
}

std::string Settings::Credential(const std::string& option, Names variables) const {
  return Get(option, uses_chain() ? variables : Names());
}

Credentials Settings::AskChain(const char* module, bool may_ask_instance) const {
  Credentials found;
  ModuleFunction<decltype(BeaconFindCredentials)>(module, "BeaconFindCredentials")(
      secret_, may_ask_instance && asks_instance(), found);
  return found;
}

std::string EndpointUrl(std::string endpoint, bool uses_tls) {
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return IsUrl(endpoint) ? endpoint : (uses_tls ? "https://" : "http://") + endpoint;
}

Credentials RenewedCredentials::Get(const CheckCancelled& check) {
  // Files of credentials change too.
  constexpr std::chrono::minutes kLongest(15);
  const std::scoped_lock lock(mutex_);
  if (const auto now = std::chrono::system_clock::now(); now >= renewal_) {
    credentials_ = find_(check);
    renewal_ = now + std::min<std::chrono::system_clock::duration>((credentials_.expiry - now) / 2, kLongest);
  }
  return credentials_;
}

}  // namespace beacon::buckets
