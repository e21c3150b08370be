#pragma once

#include <algorithm>

#include "storage/store.h"

namespace beacon {

// Bytes that are at hand, for code that wants a File. `path` is where they came from.
class MemoryFile final : public File {
 public:
  MemoryFile(const std::string& path, Buffer bytes)
      : File({.path = path, .size = bytes.size()}), bytes_(std::move(bytes)) {}

  void Read(uint64_t offset, MutableBytes out) const override {
    CheckRange({offset, out.size()});
    std::ranges::copy(bytes_.bytes().subspan(offset, out.size()), out.begin());
  }
  void Release() const override {}

 private:
  Buffer bytes_;
};

}  // namespace beacon
