#pragma once

#include <functional>
#include <map>
#include <string>

#include "storage/remote/bucket.h"

namespace beacon::buckets {

using Fields = std::map<std::string, std::string>;

struct Request {
  std::string method = "GET";
  std::string url;  // Encoded.
  Fields query;     // Not encoded.
  Fields headers;   // With names in lower case.
  std::string body;
  std::string body_file;  // If it is given, `body_range` of it is the body.
  ByteRange body_range;
  uint64_t most_bytes = 64 << 20;  // Of the answer.
  bool follows_redirects = false;
  // For AWS's signature, version 4.
  std::string signing_region;
  std::string key_id;
  std::string secret_key;

  uint64_t body_size() const { return body_file.empty() ? body.size() : body_range.size; }
};

struct Response {
  long status = 0;
  Fields headers;  // With names in lower case.
  std::string body;
  std::string redirected_to;
  bool is_too_long = false;  // The body is then cut.
  bool was_retried = false;

  bool is_success() const { return status / 100 == 2; }
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

// Sends what `make` gives, again and with growing pauses after a broken connection, a time-out, throttling, a server's
// fault, or an answer for which `asks_retry` holds. Returns the last answer, and throws if there was none.
Response Send(const std::function<Request()>& make, const CheckCancelled& check,
              const std::function<bool(const Response&)>& asks_retry = {});

std::string FormEncoded(const Fields& fields);

// Nanoseconds since 1970 of a time as HTTP or ISO 8601 writes it, to the second. 0 if it is neither.
int64_t ParseTime(const std::string& text);

}  // namespace beacon::buckets
