#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>

#include "common/error.h"
#include "common/local_file.h"
#include "common/text.h"
#include "storage/modules/buckets/service.h"

namespace beacon::buckets {
namespace {

struct Account {
  explicit Account(const Settings& settings) {
    const std::string connection = settings.Credential("connection_string", {"AZURE_STORAGE_CONNECTION_STRING"});
    Fields given;
    for (const std::string_view pair : Split(connection, ";"))
      given[AsciiLower(Trim(pair.substr(0, pair.find('='))))] = pair.substr(pair.find('=') + 1);
    if (connection.empty()) {
      given = {{"accountname", settings.Get("account_name", {"AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"})},
               {"accountkey", settings.Credential("account_key", {"AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY"})},
               {"sharedaccesssignature", settings.Credential("sas_token", {"AZURE_STORAGE_SAS_TOKEN"})},
               {"blobendpoint", settings.Get("endpoint", {"AZURE_STORAGE_ENDPOINT"})}};
    }
    name = given["accountname"];
    key = Decoded(given["accountkey"]);
    signature = given["sharedaccesssignature"].substr(given["sharedaccesssignature"].starts_with('?') ? 1 : 0);
    endpoint = given["blobendpoint"];
    if (endpoint.empty() && (name.empty() || PercentEncoded(name) != name))
      throw Error("name the storage account, in AZURE_STORAGE_ACCOUNT_NAME, a connection string or a secret");
    given.emplace("endpointsuffix", "core.windows.net");
    endpoint = EndpointUrl(endpoint.empty() ? std::format("{}.blob.{}", name, given["endpointsuffix"]) : endpoint,
                           given["defaultendpointsprotocol"] != "http");
  }

  static std::string Decoded(const std::string& base64) {
    std::string bytes(base64.size(), '\0');
    const int size = EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()), AsBytes(base64).data(),
                                     static_cast<int>(base64.size()));
    const auto padding = std::ranges::count(base64, '=');
    if (size < padding) throw Error("the storage account's key is not Base64");
    return bytes.erase(size - padding);
  }

  // "Authorize with Shared Key", in the reference of the Azure Storage REST API.
  std::string SharedKey(const Request& request) const {
    Fields headers = request.headers;
    if (request.body_size() > 0) headers["content-length"] = std::to_string(request.body_size());
    std::string text = request.method + '\n';
    for (const char* header :
         {"content-encoding", "content-language", "content-length", "content-md5", "content-type", "date",
          "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"})
      text += headers[header] + '\n';
    for (const auto& [header, value] : headers) {
      if (header.starts_with("x-ms-")) text += std::format("{}:{}\n", header, value);
    }
    text += std::format("/{}/{}", name, Url(request.url).key);
    for (const auto& [parameter, value] : request.query) text += std::format("\n{}:{}", parameter, value);
    std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), AsBytes(text).data(), text.size(), digest.data(),
         &size);
    return std::format("SharedKey {}:{}", name, Base64(AsText(std::span(digest).first(size))));
  }

  std::string name;
  std::string key;
  std::string signature;
  std::string endpoint;
};

class Azure final : public Service {
 public:
  Azure(std::string container, Settings settings)
      : container_(std::move(container)),
        settings_(std::move(settings)),
        account_(settings_),
        credentials_([this](const CheckCancelled&) {
          const bool asks = settings_.uses_chain() ? !IsTrue(Variable({"AZURE_SKIP_SIGNATURE"}))
                                                   : !settings_.Get("client_secret").empty();
          return asks ? settings_.AskChain("azure_credentials") : Credentials{.token = settings_.Get("access_token")};
        }) {}

  ListingPage List(const std::string& prefix, bool is_flat, const std::string& page,
                   const CheckCancelled& check) override {
    Request request{.query = {{"restype", "container"}, {"comp", "list"}}};
    if (!prefix.empty()) request.query["prefix"] = prefix;
    if (!is_flat) request.query["delimiter"] = "/";
    if (!page.empty()) request.query["marker"] = page;
    const pugi::xml_document document = ParseXml(Demand(request, check), "EnumerationResults");
    ListingPage listing{.next = document.document_element().child_value("NextMarker")};
    for (const pugi::xml_node entry : document.document_element().child("Blobs").children()) {
      const pugi::xml_node name = entry.child("Name");
      const pugi::xml_node properties = entry.child("Properties");
      if (!name) continue;
      std::string key = name.attribute("Encoded").as_bool() ? PercentDecoded(name.child_value()) : name.child_value();
      if (std::string_view(properties.child_value("ResourceType")) == "directory" && !key.ends_with('/')) key += '/';
      listing.entries.push_back({.path = std::move(key),
                                 .size = properties.child("Content-Length").text().as_ullong(),
                                 .modified_ns = ParseTime(properties.child_value("Last-Modified")),
                                 .etag = WithoutQuotes(properties.child_value("Etag"))});
    }
    return listing;
  }

  bool Put(const std::string& key, const std::string& local_path, IfPresent if_present, const ParallelFor& parallel,
           const CheckCancelled& check) override {
    const std::vector<ByteRange> parts = PartsOf(local_path);
    Request last = ObjectRequest("PUT", key);
    if (if_present == IfPresent::kKeep) last.headers["if-none-match"] = "*";
    if (parts.size() == 1) {
      last.headers["x-ms-blob-type"] = "BlockBlob";
      last.body_file = local_path;
      last.body_range = parts[0];
      return Commit(last, check);
    }
    // Another writer's blocks must not be taken for ours.
    const auto id_of = [writer = RandomName()](size_t part) { return Base64(std::format("{}{:05}", writer, part)); };
    parallel(parts.size(), [&](size_t i) {
      Demand({.method = "PUT",
              .url = last.url,
              .query = {{"comp", "block"}, {"blockid", id_of(i)}},
              .body_file = local_path,
              .body_range = parts[i]},
             check);
    });
    last.query["comp"] = "blocklist";
    last.body = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (size_t i = 0; i < parts.size(); ++i) last.body += std::format("<Latest>{}</Latest>", id_of(i));
    last.body += "</BlockList>";
    return Commit(last, check);
  }

 protected:
  bool Authorize(Request& request, const CheckCancelled& check) override {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    request.url.insert(0, account_.endpoint + '/' + container_);
    request.headers["x-ms-version"] = "2021-12-02";
    request.headers["x-ms-date"] = std::format("{:%a, %d %b %Y %T} GMT", now);
    if (!account_.key.empty()) {
      request.headers["authorization"] = account_.SharedKey(request);
    } else if (!account_.signature.empty()) {
      request.url += '?' + account_.signature;
    } else {
      const std::string token = credentials_.Get(check).token;
      if (token.empty()) return false;
      request.headers["authorization"] = "Bearer " + token;
    }
    return true;
  }

  std::string CodeOf(const Response& response) const override { return response.Header("x-ms-error-code"); }
  bool IsAbsent(const Response& response) const override { return CodeOf(response) == "BlobNotFound"; }

  FileInfo Describe(const Response& response) const override {
    FileInfo info = Service::Describe(response);
    info.is_folder = IsTrue(response.Header("x-ms-meta-hdi_isfolder"));
    return info;
  }

 private:
  std::string container_;
  Settings settings_;
  Account account_;
  RenewedCredentials credentials_;
};

}  // namespace

std::shared_ptr<Bucket> OpenAzure(const std::string& container, Settings settings) {
  return std::make_shared<Azure>(container, std::move(settings));
}

}  // namespace beacon::buckets
