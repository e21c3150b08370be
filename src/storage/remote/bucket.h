#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/parallel.h"
#include "storage/store.h"
#include "storage/url.h"

namespace beacon {

// What CREATE SECRET has said, by option in lower case. Empty where no secret applies.
using BucketSettings = std::map<std::string, std::string>;

// Asked while a request waits; throws to end it.
using CheckCancelled = std::function<void()>;

struct ObjectPart {
  FileInfo object;  // Without its path.
  uint64_t offset = 0;
  std::string bytes;
};

struct ListingPage {
  std::vector<FileInfo> entries;  // Their paths are whole keys; that of a folder ends with a slash.
  std::string next;               // Empty on the last page.
};

// One bucket, container or web server. Its calls wait and retry, and their errors leave the path to the caller.
// Thread-safe.
class Bucket {
 public:
  virtual ~Bucket() = default;

  // The part of `range` that the object has, or all of the object from a server that knows no ranges. Empty only if
  // the server says that there is no such object. With `version`, throws unless the object is still that one.
  virtual std::optional<ObjectPart> Get(const std::string& key, ByteRange range, const FileInfo* version,
                                        const CheckCancelled& check) = 0;

  // With `is_flat`, the objects at any depth below `prefix`.
  virtual ListingPage List(const std::string& prefix, bool is_flat, const std::string& page,
                           const CheckCancelled& check) = 0;

  // All of the file appears at once. False, with kKeep, if the object exists.
  virtual bool Put(const std::string& key, const std::string& local_path, IfPresent if_present,
                   const ParallelFor& parallel, const CheckCancelled& check) = 0;

  virtual void Delete(const std::string& key, const CheckCancelled& check) = 0;
};

// The limit for a file from a server that knows no ranges.
inline constexpr uint64_t kMostUnrangedBytes = 256 << 20;

}  // namespace beacon

// In the module `buckets`.
extern "C" [[gnu::visibility("default")]] void BeaconOpenBucket(const beacon::Url& url,
                                                                const beacon::BucketSettings& settings,
                                                                std::shared_ptr<beacon::Bucket>& out);
