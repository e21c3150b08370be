#include "storage/modules/buckets/service.h"

#include <curl/curl.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/checked.h"
#include "common/text.h"

namespace beacon::buckets {
namespace {

constexpr long kPartialContent = 206;
constexpr long kUnauthorized = 401;
constexpr long kForbidden = 403;
constexpr long kPreconditionFailed = 412;
constexpr long kRangeNotSatisfiable = 416;

bool IsPlainName(std::string_view name) { return !name.empty() && PercentEncoded(name) == name; }

// From `bytes first-last/size`.
void ReadContentRange(const std::string& header, ObjectPart& part) {
  const std::vector<std::string_view> words = Split(header, " -/");
  std::array<uint64_t, 3> numbers{};
  bool is_valid = words.size() == numbers.size() + 1;
  for (size_t i = 0; is_valid && i < numbers.size(); ++i)
    is_valid = std::from_chars(words[i + 1].begin(), words[i + 1].end(), numbers[i]).ec == std::errc();
  const auto [first, last, size] = numbers;
  if (!is_valid || first > last || last >= size || last - first + 1 != part.bytes.size())
    throw Error("the server's Content-Range does not fit the bytes that it sent");
  part.offset = first;
  part.object.size = size;
}

}  // namespace

Request Service::ObjectRequest(const std::string& method, const std::string& key) const {
  // libcurl resolves them, which could lead to another object or bucket.
  if (std::ranges::any_of(Split(key, "/"), [](std::string_view part) { return part == "." || part == ".."; }))
    throw Error("a key cannot have '.' or '..' between its slashes");
  return {.method = method, .url = '/' + PercentEncoded(key, "/")};
}

void Service::RequireVersion(const FileInfo& version, Request& request) const {
  if (!version.etag.empty()) request.headers["if-match"] = '"' + version.etag + '"';
}

FileInfo Service::Describe(const Response& response) const {
  return {.modified_ns = ParseTime(response.Header("last-modified")), .etag = WithoutQuotes(response.Header("etag"))};
}

std::optional<ObjectPart> Service::Get(const std::string& key, ByteRange range, const FileInfo* version,
                                       const CheckCancelled& check) {
  Request request = ObjectRequest("GET", key);
  request.headers["range"] = std::format("bytes={}-{}", range.offset, range.offset + range.size - 1);
  request.most_bytes = kMostUnrangedBytes;
  if (version != nullptr) RequireVersion(*version, request);
  Response response = Exchange(request, check);
  ObjectPart part{.object = Describe(response)};
  if (part.object.is_folder || (response.status == kRangeNotSatisfiable && version == nullptr)) return part;
  if (IsAbsent(response)) return std::nullopt;
  const bool is_refused = response.status == kPreconditionFailed || response.status == kRangeNotSatisfiable;
  if (!is_refused && !response.is_success()) Fail(response);
  if (response.is_too_long)
    throw Error("the server does not serve byte ranges, and the file has over {} MiB", kMostUnrangedBytes >> 20);
  part.bytes = std::move(response.body);
  part.object.size = part.bytes.size();
  if (response.status == kPartialContent) ReadContentRange(response.Header("content-range"), part);
  // Not every server heeds the condition.
  if (is_refused || (version != nullptr && (part.object.size != version->size || part.object.etag != version->etag)))
    throw Error("the file changed while the query was running");
  return part;
}

void Service::Delete(const std::string& key, const CheckCancelled& check) {
  const Response response = Exchange(ObjectRequest("DELETE", key), check);
  if (!response.is_success() && !IsAbsent(response)) Fail(response);
}

std::string Service::CodeOf(const Response& response) const {
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  return document.child("Error").child_value("Code");
}

Response Service::Exchange(const Request& request, const CheckCancelled& check) {
  const auto make = [&] {
    Request authorized = request;
    is_anonymous_ = !Authorize(authorized, check);
    return authorized;
  };
  return Send(make, check, [&](const Response& response) { return AsksRetry(response); });
}

Response Service::Demand(const Request& request, const CheckCancelled& check) {
  Response response = Exchange(request, check);
  if (!response.is_success()) Fail(response);
  if (response.is_too_long) throw Error("the server's answer has over {} MiB", request.most_bytes >> 20);
  return response;
}

bool Service::Commit(const Request& request, const CheckCancelled& check) {
  const Response response = Exchange(request, check);
  const std::string code = CodeOf(response);
  if (response.is_success() && code.empty()) return true;
  if (response.status != kPreconditionFailed && code != "BlobAlreadyExists") Fail(response);
  if (response.was_retried) throw Error("the object exists, but a broken connection hides whether it is this one");
  return false;
}

void Service::Fail(const Response& response) const {
  const std::string code = CodeOf(response);
  const bool is_denied = response.status == kUnauthorized || response.status == kForbidden;
  throw Error("{}the server answered {}{}{}{}", is_denied ? "access is denied: " : "", response.status,
              IsPlainName(code) ? std::format(" ({})", code) : "", response.was_retried ? ", after retries" : "",
              is_denied && is_anonymous_ ? "; no credentials were found, so the request had none" : "");
}

pugi::xml_document ParseXml(const Response& response, const char* root) {
  pugi::xml_document document;
  const auto result = document.load_buffer(response.body.data(), response.body.size(),
                                           pugi::parse_default | pugi::parse_ws_pcdata_single);
  if (!result || !document.child(root)) throw Error("the server's answer is not a whole {}", root);
  return document;
}

std::string WithoutQuotes(std::string_view etag) {
  const bool is_quoted = etag.size() >= 2 && etag.starts_with('"') && etag.ends_with('"');
  return std::string(is_quoted ? etag.substr(1, etag.size() - 2) : etag);
}

std::vector<ByteRange> PartsOf(const std::string& local_path) {
  constexpr uint64_t kSmallestPart = 16 << 20;
  constexpr uint64_t kMostParts = 10'000;
  const uint64_t size = std::filesystem::file_size(local_path);
  const uint64_t step = std::max(kSmallestPart, CeilDivide(size, kMostParts));
  std::vector<ByteRange> parts;
  for (uint64_t offset = 0; offset < size || parts.empty(); offset += step)
    parts.push_back({offset, std::min(step, size - offset)});
  return parts;
}

std::string Base64(std::string_view bytes) {
  std::string text(CeilDivide(bytes.size(), 3) * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), AsBytes(bytes).data(), static_cast<int>(bytes.size()));
  return text;
}

}  // namespace beacon::buckets

void BeaconOpenBucket(const beacon::Url& url, const beacon::BucketSettings& settings,
                      std::shared_ptr<beacon::Bucket>& out) {
  namespace buckets = beacon::buckets;
  static const CURLcode start = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (start != CURLE_OK) throw beacon::Error("cannot start libcurl: {}", curl_easy_strerror(start));
  if (url.is_web()) {
    out = buckets::OpenWebServer(url.origin(), buckets::Settings(settings));
    return;
  }
  // It may become part of a host's name. Azure has containers such as $web.
  if (!buckets::IsPlainName(std::string_view(url.authority).substr(url.authority.starts_with('$') ? 1 : 0)))
    throw beacon::Error("'{}' is not the name of a bucket", url.authority);
  const buckets::Settings own(settings);
  if (url.scheme.starts_with("s3")) {
    out = buckets::OpenS3(url.authority, own);
  } else {
    out = url.scheme.starts_with("az") ? buckets::OpenAzure(url.authority, own) : buckets::OpenGcs(url.authority, own);
  }
}
