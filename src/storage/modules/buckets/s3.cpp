#include <algorithm>
#include <sstream>

#include "common/error.h"
#include "storage/modules/buckets/service.h"

namespace beacon::buckets {
namespace {

class S3 final : public Service {
 public:
  S3(std::string name, Settings settings)
      : name_(std::move(name)),
        settings_(std::move(settings)),
        credentials_([this](const CheckCancelled&) { return FindCredentials(); }),
        region_(settings_.Get("region", {"AWS_REGION", "AWS_DEFAULT_REGION"})),
        endpoint_(settings_.Get("endpoint", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"})) {}

  ListingPage List(const std::string& prefix, bool is_flat, const std::string& page,
                   const CheckCancelled& check) override {
    Request request{.url = "/", .query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}}};
    if (!is_flat) request.query["delimiter"] = "/";
    if (!page.empty()) request.query["continuation-token"] = page;
    const pugi::xml_document document = ParseXml(Demand(request, check), "ListBucketResult");
    const pugi::xml_node result = document.document_element();
    const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
    const auto key_of = [&](std::string text) {
      if (is_encoded) std::ranges::replace(text, '+', ' ');
      return is_encoded ? PercentDecoded(text) : text;
    };
    ListingPage listing;
    for (const pugi::xml_node object : result.children("Contents")) {
      listing.entries.push_back({.path = key_of(object.child_value("Key")),
                                 .size = object.child("Size").text().as_ullong(),
                                 .modified_ns = ParseTime(object.child_value("LastModified")),
                                 .etag = WithoutQuotes(object.child_value("ETag"))});
    }
    for (const pugi::xml_node folder : result.children("CommonPrefixes"))
      listing.entries.push_back({.path = key_of(folder.child_value("Prefix"))});
    if (!result.child("IsTruncated").text().as_bool()) return listing;
    listing.next = result.child_value("NextContinuationToken");
    if (listing.next.empty()) throw Error("the server cuts the listing short, and gives no way to go on");
    return listing;
  }

  bool Put(const std::string& key, const std::string& local_path, IfPresent if_present, const ParallelFor& parallel,
           const CheckCancelled& check) override {
    const std::vector<ByteRange> parts = PartsOf(local_path);
    Request last = ObjectRequest(parts.size() == 1 ? "PUT" : "POST", key);
    if (if_present == IfPresent::kKeep) last.headers["if-none-match"] = "*";
    if (parts.size() == 1) {
      last.body_file = local_path;
      last.body_range = parts[0];
      return Commit(last, check);
    }
    Request start = ObjectRequest("POST", key);
    start.query["uploads"] = "";
    last.query["uploadId"] =
        ParseXml(Demand(start, check), "InitiateMultipartUploadResult").document_element().child_value("UploadId");
    try {
      last.body = PutParts({.method = "PUT", .url = last.url, .query = last.query, .body_file = local_path}, parts,
                           parallel, check);
      if (Commit(last, check)) return true;
    } catch (...) {
      Abandon(last);
      throw;
    }
    Abandon(last);
    return false;
  }

 protected:
  bool Authorize(Request& request, const CheckCancelled& check) override {
    const Credentials credentials = credentials_.Get(check);
    if (const std::scoped_lock lock(mutex_); true)
      request.signing_region = region_.empty() ? credentials.region : region_;
    if (request.signing_region.empty()) request.signing_region = "us-east-1";
    if (PercentEncoded(request.signing_region) != request.signing_region)
      throw Error("'{}' is not the name of a region", request.signing_region);
    request.url.insert(0, BucketUrl(endpoint_.empty() ? credentials.endpoint : endpoint_, request.signing_region));
    if (credentials.id.empty()) return false;
    request.key_id = credentials.id;
    request.secret_key = credentials.secret;
    request.headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
    if (!credentials.token.empty()) request.headers["x-amz-security-token"] = credentials.token;
    return true;
  }

  bool IsAbsent(const Response& response) const override {
    return !response.is_success() && CodeOf(response) == "NoSuchKey";
  }

  // A request to the wrong region is told the right one.
  bool AsksRetry(const Response& response) override {
    if (response.is_success()) return false;
    const std::string code = CodeOf(response);
    if (code != "PermanentRedirect" && code != "TemporaryRedirect" && code != "AuthorizationHeaderMalformed" &&
        code != "IllegalLocationConstraintException")
      return code == "RequestTimeout" || code == "ConditionalRequestConflict";
    std::string region = response.Header("x-amz-bucket-region");
    if (region.empty()) region = ParseXml(response, "Error").document_element().child_value("Region");
    const std::scoped_lock lock(mutex_);
    if (!region.empty()) region_ = region;
    return !region.empty();
  }

 private:
  // Returns the document that joins them.
  std::string PutParts(const Request& pattern, const std::vector<ByteRange>& parts, const ParallelFor& parallel,
                       const CheckCancelled& check) {
    std::vector<std::string> etags(parts.size());
    parallel(parts.size(), [&](size_t i) {
      Request request = pattern;
      request.query["partNumber"] = std::to_string(i + 1);
      request.body_range = parts[i];
      etags[i] = Demand(request, check).Header("etag");
    });
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("CompleteMultipartUpload");
    for (size_t i = 0; i < parts.size(); ++i) {
      pugi::xml_node part = root.append_child("Part");
      part.append_child("PartNumber").text() = i + 1;
      part.append_child("ETag").text() = etags[i].c_str();
    }
    std::ostringstream text;
    document.save(text);
    return text.str();
  }

  // Parts that are left behind are billed.
  void Abandon(const Request& upload) try {
    Exchange({.method = "DELETE", .url = upload.url, .query = upload.query}, [] {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the failure of the upload is the one to report.
  }

  Credentials FindCredentials() const {
    if (!settings_.uses_chain())
      return {settings_.Get("key_id"), settings_.Get("secret"), settings_.Get("session_token")};
    if (settings_.secret().empty() && IsTrue(Variable({"AWS_SKIP_SIGNATURE"}))) return {};
    Credentials given{Variable({"AWS_ACCESS_KEY_ID"}), Variable({"AWS_SECRET_ACCESS_KEY"}),
                      Variable({"AWS_SESSION_TOKEN"})};
    if (!given.id.empty() && settings_.Get("profile").empty()) return given;
    return settings_.AskChain("aws_credentials", !IsTrue(Variable({"AWS_EC2_METADATA_DISABLED"})));
  }

  std::string BucketUrl(const std::string& given_endpoint, const std::string& region) const {
    const std::string amazon = std::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    std::string url =
        EndpointUrl(given_endpoint.empty() ? amazon : given_endpoint, IsTrue(settings_.Get("use_ssl"), true));
    if (Url(url).scheme == "http" && !IsTrue(Variable({"BEACON_S3_ALLOW_HTTP"}), true))
      throw Error("the endpoint is not https, and BEACON_S3_ALLOW_HTTP forbids that");
    // Amazon's certificate does not cover a name with dots.
    const bool by_default = given_endpoint.empty() && name_.find_first_of("._") == std::string::npos;
    const std::string style = settings_.Get("url_style");
    const bool is_host =
        style.empty() ? IsTrue(Variable({"BEACON_S3_ENABLE_VIRTUAL_HOSTING"}), by_default) : style != "path";
    return is_host ? url.insert(url.find("//") + 2, name_ + '.') : url + '/' + name_;
  }

  std::string name_;
  Settings settings_;
  RenewedCredentials credentials_;
  std::mutex mutex_;
  std::string region_;
  std::string endpoint_;
};

}  // namespace

std::shared_ptr<Bucket> OpenS3(const std::string& bucket, Settings settings) {
  return std::make_shared<S3>(bucket, std::move(settings));
}

}  // namespace beacon::buckets
