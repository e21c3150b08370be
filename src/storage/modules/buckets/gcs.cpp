#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "storage/modules/buckets/google_credentials.h"
#include "storage/modules/buckets/service.h"

namespace beacon::buckets {
namespace {

constexpr const char* kGoogle = "storage.googleapis.com";

// Through the JSON API. An object's generation stands for its ETag.
class Gcs final : public Service {
 public:
  Gcs(const std::string& name, const Settings& settings)
      : objects_(std::format("/storage/v1/b/{}/o", name)),
        endpoint_(settings.Get("endpoint", {"STORAGE_EMULATOR_HOST"})),
        credentials_([settings](const CheckCancelled& check) {
          const bool asks = settings.uses_chain() && !IsTrue(Variable({"GOOGLE_SKIP_SIGNATURE"}));
          return asks ? FindGoogleCredentials(check) : Credentials{.token = settings.Get("bearer_token")};
        }) {
    const bool is_emulator = !endpoint_.empty() && settings.Get("endpoint").empty();
    endpoint_ = EndpointUrl(endpoint_.empty() ? kGoogle : endpoint_, IsTrue(settings.Get("use_ssl"), !is_emulator));
  }

  ListingPage List(const std::string& prefix, bool is_flat, const std::string& page,
                   const CheckCancelled& check) override try {
    Request request{
        .url = objects_,
        .query = {{"prefix", prefix}, {"fields", "nextPageToken,prefixes,items(name,size,updated,generation)"}}};
    if (!is_flat) request.query["delimiter"] = "/";
    if (!page.empty()) request.query["pageToken"] = page;
    nlohmann::json result = nlohmann::json::parse(Demand(request, check).body);
    ListingPage listing{.next = result.value("nextPageToken", "")};
    for (const nlohmann::json& object : result["items"]) {
      listing.entries.push_back({.path = object.at("name"),
                                 .size = std::strtoull(object.value("size", "0").c_str(), nullptr, 10),
                                 .modified_ns = ParseTime(object.value("updated", "")),
                                 .etag = object.at("generation")});
    }
    for (const nlohmann::json& folder : result["prefixes"]) listing.entries.push_back({.path = folder});
    return listing;
  } catch (const nlohmann::json::exception&) {
    throw Error("the server's answer is not a whole listing");
  }

  bool Put(const std::string& key, const std::string& local_path, IfPresent if_present, const ParallelFor& /*parallel*/,
           const CheckCancelled& check) override {
    Request request{.method = "POST",
                    .url = "/upload" + objects_,
                    .query = {{"uploadType", "media"}, {"name", key}},
                    .headers = {{"content-type", "application/octet-stream"}},
                    .body_file = local_path,
                    .body_range = {0, std::filesystem::file_size(local_path)}};
    if (if_present == IfPresent::kKeep) request.query["ifGenerationMatch"] = "0";
    return Commit(request, check);
  }

 protected:
  Request ObjectRequest(const std::string& method, const std::string& key) const override {
    const std::string url = objects_ + '/' + PercentEncoded(key);
    if (method != "GET") return {.method = method, .url = url};
    // Otherwise an object that is stored compressed is sent unpacked, and not by range.
    return {.url = "/download" + url, .query = {{"alt", "media"}}, .headers = {{"accept-encoding", "gzip"}}};
  }

  bool Authorize(Request& request, const CheckCancelled& check) override {
    request.url.insert(0, endpoint_);
    const std::string token = credentials_.Get(check).token;
    if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
    return !token.empty();
  }

  bool IsAbsent(const Response& response) const override {
    constexpr long kNotFound = 404;
    return response.status == kNotFound && response.body.find("bucket does not exist") == std::string::npos &&
           !response.body.starts_with('<');
  }

  void RequireVersion(const FileInfo& version, Request& request) const override {
    request.query["ifGenerationMatch"] = version.etag;
  }

  FileInfo Describe(const Response& response) const override {
    return {.modified_ns = ParseTime(response.Header("last-modified")), .etag = response.Header("x-goog-generation")};
  }

 private:
  std::string objects_;
  std::string endpoint_;
  RenewedCredentials credentials_;
};

}  // namespace

std::shared_ptr<Bucket> OpenGcs(const std::string& bucket, const Settings& settings) {
  if (settings.Get("key_id").empty()) return std::make_shared<Gcs>(bucket, settings);
  // HMAC keys are for the API that is like S3's.
  BucketSettings like_s3 = settings.secret();
  like_s3.insert({{"endpoint", kGoogle}, {"region", "auto"}, {"url_style", "path"}});
  return OpenS3(bucket, Settings(std::move(like_s3)));
}

}  // namespace beacon::buckets
