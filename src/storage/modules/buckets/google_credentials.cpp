#include "storage/modules/buckets/google_credentials.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/error.h"
#include "common/text.h"
#include "storage/modules/buckets/service.h"

namespace beacon::buckets {
namespace {

using nlohmann::json;

constexpr const char* kScope = "https://www.googleapis.com/auth/cloud-platform";
constexpr const char* kTokenUrl = "https://oauth2.googleapis.com/token";
constexpr int64_t kTokenSeconds = 3600;

std::string TextOfFile(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw Error("cannot read {}", path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string Base64Url(std::string_view bytes) {
  std::string text = Base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

// RS256.
std::string Sign(const std::string& text, const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                         BIO_free);
  const auto no_password = [](char*, int, int, void*) { return 0; };
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  size_t size = key ? EVP_PKEY_get_size(key.get()) : 0;
  std::string signature(size, '\0');
  if (!key || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<uint8_t*>(signature.data()), &size, AsBytes(text).data(),
                     text.size()) != 1)
    throw Error("its private_key cannot be used");
  return signature.erase(size);
}

std::string Fetch(const Request& request, const CheckCancelled& check) {
  const Response response = Send([&] { return request; }, check);
  if (!response.is_success()) throw Error("the token server answered {}", response.status);
  return response.body;
}

Credentials TokenOf(const std::string& answer) {
  const json token = json::parse(answer);
  const std::chrono::seconds lifetime(std::clamp<int64_t>(token.value("expires_in", kTokenSeconds), 0, kTokenSeconds));
  return {.token = token.at(token.contains("accessToken") ? "accessToken" : "access_token"),
          .expiry = std::chrono::system_clock::now() + lifetime};
}

Credentials Trade(const std::string& url, const Fields& form, const CheckCancelled& check) {
  return TokenOf(Fetch({.method = "POST",
                        .url = url,
                        .headers = {{"content-type", "application/x-www-form-urlencoded"}},
                        .body = FormEncoded(form)},
                       check));
}

Credentials OfServiceAccount(const json& file, const CheckCancelled& check) {
  const std::string url = file.value("token_uri", kTokenUrl);
  const int64_t now = std::time(nullptr);
  const json claims{
      {"iss", file.at("client_email")}, {"scope", kScope}, {"aud", url}, {"iat", now}, {"exp", now + kTokenSeconds}};
  const std::string content = Base64Url(R"({"alg":"RS256","typ":"JWT"})") + '.' + Base64Url(claims.dump());
  return Trade(url,
               {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                {"assertion", content + '.' + Base64Url(Sign(content, file.at("private_key")))}},
               check);
}

Credentials OfExternalAccount(const json& file, const CheckCancelled& check) {
  const json& source = file.at("credential_source");
  if (!source.contains("file")) throw Error("only a credential_source that is a file is supported");
  std::string subject(Trim(TextOfFile(source.at("file"))));
  if (const json format = source.value("format", json::object()); format.value("type", "") == "json")
    subject = json::parse(subject).at(format.at("subject_token_field_name").get<std::string>());
  return Trade(file.at("token_url"),
               {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                {"audience", file.at("audience")},
                {"scope", kScope},
                {"subject_token", subject},
                {"subject_token_type", file.at("subject_token_type")}},
               check);
}

Credentials OfOwnIdentity(const json& file, const CheckCancelled& check) {
  const std::string type = file.at("type");
  if (type == "service_account") return OfServiceAccount(file, check);
  if (type == "external_account") return OfExternalAccount(file, check);
  if (type != "authorized_user") throw Error("the type '{}' is not supported", type);
  Fields form{{"grant_type", "refresh_token"}};
  for (const char* name : {"client_id", "client_secret", "refresh_token"}) form[name] = file.at(name);
  return Trade(file.value("token_uri", kTokenUrl), form, check);
}

Credentials OfFile(const std::string& path, const CheckCancelled& check) try {
  const json file = json::parse(TextOfFile(path));
  Credentials own = OfOwnIdentity(file.value("source_credentials", file), check);
  if (!file.contains("service_account_impersonation_url")) return own;
  return TokenOf(Fetch({.method = "POST",
                        .url = file.at("service_account_impersonation_url"),
                        .headers = {{"authorization", "Bearer " + own.token}, {"content-type", "application/json"}},
                        .body = json{{"scope", json::array({kScope})}}.dump()},
                       check));
} catch (const json::exception&) {
  throw Error("it, or the token server's answer, is not the JSON that Google defines");  // The cause would quote it.
}

}  // namespace

Credentials FindGoogleCredentials(const CheckCancelled& check) {
  std::string path = Variable({"GOOGLE_APPLICATION_CREDENTIALS"});
  std::string folder = Variable({"CLOUDSDK_CONFIG"});
  if (folder.empty()) folder = Variable({"HOME"}) + "/.config/gcloud";
  const std::string of_gcloud = folder + "/application_default_credentials.json";
  if (std::error_code ignored; path.empty() && std::filesystem::exists(of_gcloud, ignored)) path = of_gcloud;
  if (!path.empty())
    return WithErrorContext([&] { return "the credentials in " + path; }, [&] { return OfFile(path, check); });
  if (!Settings::asks_instance()) return {};
  const std::string host = Variable({"GCE_METADATA_HOST"});
  return TokenOf(Fetch({.url = std::format("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
                                           host.empty() ? "metadata.google.internal" : host),
                        .headers = {{"metadata-flavor", "Google"}}},
                       check));
}

}  // namespace beacon::buckets
