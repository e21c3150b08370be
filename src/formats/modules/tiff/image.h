#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "array/array.h"
#include "formats/modules/tiff/layout.h"

namespace beacon::tiff {

// The stored chunks of an image. Thread-safe.
class Image : public std::enable_shared_from_this<Image> {
 public:
  Image(std::shared_ptr<const File> file, Handle& handle);

  // Empty for a chunk that a sparse file leaves out.
  ByteRange Find(uint64_t chunk) const;

  // Decodes the rows of `box`, which is one compressed chunk, and returns their width. Packed samples stay packed.
  uint64_t Decode(uint64_t chunk, const Box& box, ReadContext& context, Buffer& out) const;

  const Layout& layout() const { return layout_; }
  const std::shared_ptr<const File>& file() const { return file_; }

 private:
  void LoadTable(Handle& handle) const;
  Handle& HandleOfThread() const;
  void Decompress(ByteRange stored, uint64_t size, ReadContext& context, Buffer& out) const;
  void DecodeWithLibtiff(uint64_t chunk, ReadContext& context, MutableBytes out) const;
  void DecodeColours(const Box& box, MutableBytes out) const;

  std::shared_ptr<const File> file_;
  Layout layout_;
  uint64_t chunk_count_;
  mutable std::mutex loading_;
  mutable std::atomic<bool> has_table_ = false;
  mutable std::vector<ByteRange> table_;
};

}  // namespace beacon::tiff
