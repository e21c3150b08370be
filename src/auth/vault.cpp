#include "auth/vault.h"

#include <nlohmann/json.hpp>

#include "auth/crypto.h"
#include "common/error.h"
#include "common/private_file.h"
#include "common/text.h"

namespace beacon {

using nlohmann::json;

Vault::Vault(std::string file) : file_(std::move(file)) {
  if (const char* given = std::getenv("BEACON_SECRETS_KEY"); given != nullptr && given[0] != '\0') {
    key_ = FromBase64(Trim(given)).value_or("");
    if (key_.size() != kKeyBytes) throw Error("BEACON_SECRETS_KEY must be {} bytes in base64", kKeyBytes);
  }
  const std::optional<std::string> text = file_.empty() ? std::nullopt : ReadSmallFile(file_);
  try {
    if (!text) return;
    const json stored = json::parse(*text);
    if (const int version = stored.at("version"); version > kVersion)
      throw Error("{}: it has format version {}, from a later release; this one knows up to {}", file_, version,
                  kVersion);
    stored.at("secrets").get_to(sealed_);
  } catch (const json::exception& error) {
    throw Error("{}: it is damaged (JSON error {})", file_, error.id);
  }
}

std::map<std::string, std::optional<KeptSecret>> Vault::Open() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::optional<KeptSecret>> secrets;
  for (const auto& [name, sealed] : sealed_) {
    std::optional<KeptSecret>& secret = secrets[name];
    const auto text = key_.empty() ? std::nullopt : Unseal(key_, name, FromBase64(sealed).value_or(""));
    if (!text) continue;
    const json stored = json::parse(*text);
    secret = {stored.at("type"), stored.at("scope"), stored.at("settings")};
  }
  return secrets;
}

void Vault::CheckCanKeep() const {
  if (key_.empty())
    throw Error("a persistent secret is encrypted, and needs BEACON_SECRETS_KEY: {} random bytes in base64", kKeyBytes);
  if (file_.empty()) throw Error("a persistent secret needs a data folder: give --data-dir");
}

void Vault::Save(std::map<std::string, std::string> sealed) {
  ReplacePrivateFile(file_, json{{"version", kVersion}, {"secrets", sealed}}.dump(2) + '\n');
  sealed_ = std::move(sealed);
}

void Vault::Put(const std::string& name, const KeptSecret& secret) {
  CheckCanKeep();
  const std::scoped_lock lock(mutex_);
  auto sealed = sealed_;
  sealed[name] = ToBase64(
      Seal(key_, name, json{{"type", secret.type}, {"scope", secret.scope}, {"settings", secret.settings}}.dump()));
  Save(std::move(sealed));
}

bool Vault::Remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  auto sealed = sealed_;
  if (sealed.erase(name) == 0) return false;
  Save(std::move(sealed));
  return true;
}

}  // namespace beacon
