#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store.h"

namespace beacon::tiff {

// The most that one strip or tile may decode to.
inline constexpr uint64_t kMaxChunkBytes = uint64_t{2} << 30;

// libtiff on the first image of a file. For one thread. It may outlive the file, but is then only fit to be destroyed.
class Handle {
 public:
  // Reads the tags, but not the tables of strips or tiles.
  explicit Handle(const File& file);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() = default;

  TIFF* get() const { return tiff_.get(); }

  // Throws if a call of libtiff failed, or reported a fault and went on.
  void Check(bool succeeded, std::string_view what);

  // A tag that libtiff holds as one T, or its default, or `absent`.
  template <typename T>
  T Field(uint32_t tag, T absent = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &absent);
    return absent;
  }

  // Tags of any length. Empty if absent.
  std::vector<double> Doubles(uint32_t tag) const;
  std::vector<uint16_t> Shorts(uint32_t tag) const;
  std::string Text(uint32_t tag) const;

 private:
  template <typename T>
  std::vector<T> Values(uint32_t tag, TIFFDataType type) const;
  void Read(MutableBytes out);

  static tmsize_t OnRead(thandle_t self, void* out, tmsize_t size);
  static toff_t OnSeek(thandle_t self, toff_t offset, int whence);
  static int OnError(TIFF* tiff, void* self, const char* source, const char* format, va_list arguments);
  static int OnWarning(TIFF* tiff, void* self, const char* source, const char* format, va_list arguments);

  const File* file_;
  uint64_t position_ = 0;
  uint64_t window_offset_ = 0;
  Buffer window_;
  std::string fault_;  // The first since the last Check.
  bool is_cut_short_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace beacon::tiff
