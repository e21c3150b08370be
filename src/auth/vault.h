#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace beacon {

struct KeptSecret {
  std::string type;
  std::vector<std::string> scope;
  std::map<std::string, std::string> settings;
};

// The persistent secrets, each encrypted with the key in BEACON_SECRETS_KEY. Thread-safe.
class Vault {
 public:
  static constexpr int kVersion = 1;

  // `file` is empty where there is no data folder.
  explicit Vault(std::string file);

  // By name. One that the key does not open is empty.
  std::map<std::string, std::optional<KeptSecret>> Open() const;

  // Throws unless Put could keep a secret.
  void CheckCanKeep() const;
  void Put(const std::string& name, const KeptSecret& secret);
  // It needs no key. False if there is none of that name.
  bool Remove(const std::string& name);

 private:
  void Save(std::map<std::string, std::string> sealed);

  std::string file_;
  std::string key_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> sealed_;
};

}  // namespace beacon
