#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/remote/bucket.h"

namespace beacon {

// Credentials and settings for the URLs that start with one of the scopes.
struct Secret {
  std::string type;  // s3, gcs, azure or http.
  std::vector<std::string> scopes;
  BucketSettings settings;
};

// The bucket of `url`, with the secret whose scope is the longest to fit. Buckets last as long as the process, and so
// do their connections and tokens.
std::shared_ptr<Bucket> OpenBucket(const Url& url, std::span<const Secret> secrets);

}  // namespace beacon
