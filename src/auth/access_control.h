#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "auth/policy.h"

namespace beacon {

// An engine's policy, as it changes. Thread-safe.
class AccessControl {
 public:
  // The policy is kept in `file`, unless that is empty. With `is_public`, everybody may read what is not denied.
  AccessControl(std::string file, bool is_public);

  // A new object after each change.
  std::shared_ptr<const Policy> policy() const;

  Rights RightsOf(const Principal& principal, const Policy& policy) const;

  // On the disk when it returns. If `change` throws, nothing has changed.
  void Change(const std::function<void(Policy&)>& change);

 private:
  std::string file_;
  bool is_public_;
  std::mutex changing_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Policy> policy_ = std::make_shared<Policy>();
};

}  // namespace beacon
