#pragma once

#include <cstddef>
#include <memory>

namespace beacon {

struct Unmap {
  size_t bytes = 0;
  void operator()(void* pages) const;
};

// Zeroed pages, which cost nothing until they are touched and are huge where the system allows. Null for 0 bytes.
std::unique_ptr<void, Unmap> MapZeroedPages(size_t bytes);

// One plain value for each group, all zeros at first.
template <typename T>
class GroupArray {
 public:
  explicit GroupArray(size_t size = 0) : pages_(MapZeroedPages(size * sizeof(T))) {}

  explicit operator bool() const { return pages_ != nullptr; }
  T* data() const { return static_cast<T*>(pages_.get()); }
  T& operator[](size_t group) const { return data()[group]; }

 private:
  std::unique_ptr<void, Unmap> pages_;
};

}  // namespace beacon
