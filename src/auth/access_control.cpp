#include "auth/access_control.h"

#include "common/error.h"
#include "common/private_file.h"

namespace beacon {

AccessControl::AccessControl(std::string file, bool is_public) : file_(std::move(file)), is_public_(is_public) {
  if (const std::optional<std::string> text = file_.empty() ? std::nullopt : ReadSmallFile(file_))
    policy_ =
        WithErrorContext([&] { return file_; }, [&] { return std::make_shared<Policy>(Policy::FromJson(*text)); });
}

std::shared_ptr<const Policy> AccessControl::policy() const {
  const std::scoped_lock lock(mutex_);
  return policy_;
}

Rights AccessControl::RightsOf(const Principal& principal, const Policy& policy) const {
  if (principal.is_admin) return Rights::OfAdmin();
  std::set<Rule> rules = policy.RulesOf(principal.name);
  if (is_public_) rules.emplace();
  return Rights(std::move(rules));
}

void AccessControl::Change(const std::function<void(Policy&)>& change) {
  const std::scoped_lock one_at_a_time(changing_);
  auto changed = std::make_shared<Policy>(*policy());
  change(*changed);
  if (!file_.empty()) ReplacePrivateFile(file_, changed->ToJson());
  const std::scoped_lock lock(mutex_);
  policy_ = std::move(changed);
}

}  // namespace beacon
