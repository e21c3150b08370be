#include "storage/staged_writes.h"

namespace beacon {

std::string StagedWrites::Write(std::shared_ptr<const Store> store, const std::string& path) {
  std::unique_ptr<Draft> draft = store->Create(path);
  std::string local_path = draft->local_path();
  const std::scoped_lock lock(mutex_);
  changes_[path] = {std::move(store), std::move(draft)};
  return local_path;
}

void StagedWrites::Remove(std::shared_ptr<const Store> store, const std::string& path) {
  const std::scoped_lock lock(mutex_);
  changes_[path] = {std::move(store), nullptr};
}

void StagedWrites::Publish() {
  const std::scoped_lock lock(mutex_);
  const std::map<std::string, Change> changes = std::exchange(changes_, {});
  for (const auto& [path, change] : changes) {
    if (change.draft) change.draft->Publish(IfPresent::kReplace);
  }
  for (const auto& [path, change] : changes) {
    if (!change.draft) change.store->Remove(path);
  }
}

void StagedWrites::Discard() {
  const std::scoped_lock lock(mutex_);
  changes_.clear();
}

}  // namespace beacon
