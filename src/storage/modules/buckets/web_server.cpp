#include <cctype>

#include "common/error.h"
#include "storage/modules/buckets/service.h"

namespace beacon::buckets {
namespace {

// People paste URLs both encoded and with plain spaces and accents.
std::string EncodedWhereNeeded(std::string_view key) {
  std::string encoded;
  for (size_t i = 0; i < key.size(); ++i) {
    const bool is_escape = key[i] == '%' && PercentDecoded(key.substr(i, 3)).size() == 1 && i + 2 < key.size();
    encoded += is_escape ? "%" : PercentEncoded(key.substr(i, 1), "/?:@!$&'()*+,;=");
  }
  return encoded;
}

class WebServer final : public Service {
 public:
  WebServer(std::string origin, Settings settings) : origin_(std::move(origin)), settings_(std::move(settings)) {}

  ListingPage List(const std::string& /*prefix*/, bool /*is_flat*/, const std::string& /*page*/,
                   const CheckCancelled& /*check*/) override {
    throw Error("a web server's folders cannot be listed: name each file, and consolidate a Zarr store's metadata");
  }

  bool Put(const std::string& /*key*/, const std::string& /*local_path*/, IfPresent /*if_present*/,
           const ParallelFor& /*parallel*/, const CheckCancelled& /*check*/) override {
    throw Error("a web server is only read");
  }

  void Delete(const std::string& /*key*/, const CheckCancelled& /*check*/) override {
    throw Error("a web server is only read");
  }

 protected:
  static constexpr std::string_view kTimePrefix = "modified ";

  Request ObjectRequest(const std::string& method, const std::string& key) const override {
    return {.method = method, .url = '/' + EncodedWhereNeeded(key), .follows_redirects = true};
  }

  bool Authorize(Request& request, const CheckCancelled& /*check*/) override {
    constexpr std::string_view kHeader = "extra_http_headers.";
    request.url.insert(0, origin_);
    for (const auto& [option, value] : settings_.secret()) {
      if (option == "bearer_token") request.headers["authorization"] = "Bearer " + value;
      if (!option.starts_with(kHeader)) continue;
      const std::string name = option.substr(kHeader.size());
      request.headers[name] = value;
      // libcurl keeps only these two from another host.
      request.follows_redirects &= name == "authorization" || name == "cookie";
    }
    return !settings_.secret().empty() || origin_.find('@') != std::string::npos ||
           request.url.find('?') != std::string::npos;
  }

  bool IsAbsent(const Response& response) const override {
    constexpr long kNotFound = 404;
    constexpr long kGone = 410;
    return response.status == kNotFound || response.status == kGone;
  }

  // Only a strong ETag can be a condition. The answer is compared in any case.
  void RequireVersion(const FileInfo& version, Request& request) const override {
    if (!version.etag.starts_with("W/") && !version.etag.starts_with(kTimePrefix))
      Service::RequireVersion(version, request);
  }

  FileInfo Describe(const Response& response) const override {
    FileInfo info = Service::Describe(response);
    info.is_folder = response.redirected_to.substr(0, response.redirected_to.find('?')).ends_with('/');
    if (info.etag.empty() && info.modified_ns != 0) info.etag = std::format("{}{}", kTimePrefix, info.modified_ns);
    // An ETag is often made of the time in seconds. A file with neither may be changing at any moment.
    info.changed_ns = info.etag.empty() ? INT64_MAX / 2 : info.modified_ns;
    return info;
  }

 private:
  std::string origin_;
  Settings settings_;
};

}  // namespace

std::shared_ptr<Bucket> OpenWebServer(std::string origin, Settings settings) {
  return std::make_shared<WebServer>(std::move(origin), std::move(settings));
}

}  // namespace beacon::buckets
