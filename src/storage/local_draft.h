#pragma once

#include <filesystem>

#include "storage/draft.h"

namespace beacon {

// Written under a hidden name on the target's own disk, and published by a rename.
class LocalDraft final : public Draft {
 public:
  // `path` is for messages. Folders that `target` lacks are made when it is published.
  LocalDraft(std::string path, const std::filesystem::path& target);

  bool Publish(IfPresent if_present) override;

 private:
  std::string path_;
  std::filesystem::path target_;
};

}  // namespace beacon
