#pragma once

#include <chrono>
#include <string>

#include "storage/remote/bucket.h"

namespace beacon {

// What a cloud's chain of sources has found. Without an id or a token, requests are anonymous.
struct Credentials {
  std::string id;
  std::string secret;
  std::string token;
  std::chrono::system_clock::time_point expiry = std::chrono::system_clock::time_point::max();
  // Of an AWS profile.
  std::string region;
  std::string endpoint;
};

}  // namespace beacon

// In the modules `aws_credentials` and `azure_credentials`. Only with `asks_instance` is a metadata server asked.
extern "C" [[gnu::visibility("default")]] void BeaconFindCredentials(const beacon::BucketSettings& settings,
                                                                     bool asks_instance, beacon::Credentials& out);
