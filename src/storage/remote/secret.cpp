#include "storage/remote/secret.h"

#include <mutex>

#include "common/error.h"
#include "common/module.h"

namespace beacon {
namespace {

std::string SecretTypeOf(const Url& url) {
  static const std::map<std::string, std::string> types{{"s3", "s3"},     {"s3a", "s3"},    {"gs", "gcs"},
                                                        {"gcs", "gcs"},   {"az", "azure"},  {"azure", "azure"},
                                                        {"http", "http"}, {"https", "http"}};
  const auto found = types.find(url.scheme);
  if (found == types.end())
    throw Error("{}:// is not supported; a URL starts with s3://, gs://, az://, http:// or https://", url.scheme);
  return found->second;
}

// A scope that names a host or a bucket does not fit one whose name only starts alike.
bool Fits(const std::string& scope, const Url& url) {
  if (!IsUrl(scope)) return url.origin().starts_with(scope);
  const Url wanted(scope);
  return wanted.scheme == url.scheme &&
         (wanted.authority.empty() || (wanted.authority == url.authority && url.key.starts_with(wanted.key)));
}

BucketSettings SettingsFor(const Url& url, std::span<const Secret> secrets) {
  const std::string type = SecretTypeOf(url);
  const Secret* best = nullptr;
  size_t longest = 0;
  for (const Secret& secret : secrets) {
    for (const std::string& scope : secret.scopes) {
      if (secret.type != type || !Fits(scope, url) || (best != nullptr && scope.size() <= longest)) continue;
      best = &secret;
      longest = scope.size();
    }
  }
  return best != nullptr ? best->settings : BucketSettings();
}

}  // namespace

std::shared_ptr<Bucket> OpenBucket(const Url& url, std::span<const Secret> secrets) {
  constexpr size_t kMostBuckets = 1000;
  struct Opened {
    std::mutex mutex;
    std::map<std::pair<std::string, BucketSettings>, std::shared_ptr<Bucket>> buckets;
  };
  static Opened& opened = *new Opened;  // I/O threads may outlast the statics.
  const BucketSettings settings = SettingsFor(url, secrets);
  const std::scoped_lock lock(opened.mutex);
  if (opened.buckets.size() > kMostBuckets) opened.buckets.clear();
  std::shared_ptr<Bucket>& bucket = opened.buckets[{url.origin(), settings}];
  if (!bucket) ModuleFunction<decltype(BeaconOpenBucket)>("buckets", "BeaconOpenBucket")(url, settings, bucket);
  return bucket;
}

}  // namespace beacon
