#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/error.h"

// The index's records: plain values in the machine's byte order, and texts after their length.
namespace beacon {

template <typename T>
  requires std::is_trivially_copyable_v<T>
void Put(const T& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline void PutText(std::string_view text, std::string& out) {
  Put(static_cast<uint32_t>(text.size()), out);
  out += text;
}

// Throws where the record ends too soon.
class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes) {}

  bool is_at_end() const { return rest_.empty(); }

  std::string_view Take(size_t size) {
    if (size > rest_.size()) throw Error("the index is damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T Get() {
    T value;
    Take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  std::string_view GetText() { return Take(Get<uint32_t>()); }

 private:
  std::string_view rest_;
};

}  // namespace beacon
