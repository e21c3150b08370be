#pragma once

#include <cstdint>
#include <string>

namespace beacon {

enum class IfPresent : uint8_t { kReplace, kKeep };

// A file or folder that is being written. Nothing shows at its path until it is published, and then all of it does.
class Draft {
 public:
  explicit Draft(std::string local_path) : local_path_(std::move(local_path)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  // Removes what is at local_path().
  virtual ~Draft();

  // Where on the local disk to write it. Nothing is there yet.
  const std::string& local_path() const { return local_path_; }

  // False, with kKeep, if something is at the path already. Its errors name the path.
  virtual bool Publish(IfPresent if_present) = 0;

 private:
  std::string local_path_;
};

}  // namespace beacon
