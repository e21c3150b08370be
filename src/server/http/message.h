#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/error.h"

namespace beacon::server {

// NOLINTNEXTLINE(performance-enum-size): the numbers are HTTP's.
enum Status : int {
  kOk = 200,
  kNoContent = 204,
  kFound = 302,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kConflict = 409,
  kTooLarge = 413,
  kTooManyRequests = 429,
  kInternalError = 500,
  kUnavailable = 503,
};

class HttpError : public Error {
 public:
  HttpError(Status status, std::string_view message) : Error("{}", message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// Takes the next bytes of a body. It may throw.
using BodySink = std::function<void(std::string_view)>;

struct HttpRequest {
  // Called at the start of each part of a form, with its name and its file name.
  using PartSink = std::function<BodySink(const std::string& name, const std::string& file_name)>;

  // Empty if it is absent. `name` is in lower case.
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
  std::string Parameter(const std::string& name) const { return parameters.contains(name) ? parameters.at(name) : ""; }

  std::string method;
  std::string path;
  std::map<std::string, std::string> parameters;
  std::map<std::string, std::string> headers;
  std::string address;
  std::function<bool()> is_gone;
  // Once, for a POST. A body that is not a form is one part without names. Throws past `limit` bytes.
  std::function<void(uint64_t limit, const PartSink&)> read_body;
};

struct HttpResponse {
  Status status = kOk;
  std::string content_type;
  std::string body;
  std::multimap<std::string, std::string> headers;
  // In the place of `body`. Its sink throws once the client has gone. If it throws, the transfer is broken off.
  std::function<void(const BodySink&)> stream;
  std::optional<uint64_t> length;  // Of the stream, if that is known.
};

}  // namespace beacon::server
