#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/buffer.h"
#include "storage/store.h"

namespace beacon {

// Serves the many small reads of opening a file from a few large ones, and bounds the work of opening it.
// For one thread.
class MetadataReader {
 public:
  explicit MetadataReader(std::shared_ptr<const File> file);

  // The bytes stay valid as long as this does. Throws if they end past the end of the file.
  Bytes Read(uint64_t offset, uint64_t size);

  // Counts bytes of work; Read counts its own. Structures that point to one another can describe far more than the
  // file holds, so this throws once the total is out of proportion to the file's size.
  void Charge(uint64_t bytes);

  const std::shared_ptr<const File>& file() const { return file_; }

 private:
  void MoveToWindow(uint64_t offset, uint64_t size);

  std::shared_ptr<const File> file_;
  uint64_t budget_;
  std::multimap<uint64_t, Buffer> windows_;  // By offset.
  uint64_t window_offset_ = 0;
  Bytes window_;
};

// Text from a file as valid UTF-8, without trailing NULs.
std::string CleanText(std::string_view bytes);

}  // namespace beacon
