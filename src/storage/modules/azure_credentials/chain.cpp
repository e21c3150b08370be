#include <azure/identity.hpp>

#include "common/error.h"
#include "storage/remote/credentials.h"

// Azure's own sources, in the order of its default chain. That chain itself would always ask the metadata server.
void BeaconFindCredentials(const beacon::BucketSettings& settings, bool asks_instance, beacon::Credentials& out) {
  namespace identity = Azure::Identity;
  identity::ChainedTokenCredential::Sources sources;
  const bool is_given = settings.contains("client_secret");
  if (is_given) {
    if (!settings.contains("tenant_id") || !settings.contains("client_id"))
      throw beacon::Error("a secret with CLIENT_SECRET needs TENANT_ID and CLIENT_ID");
    sources.push_back(std::make_shared<identity::ClientSecretCredential>(
        settings.at("tenant_id"), settings.at("client_id"), settings.at("client_secret")));
  } else {
    sources.push_back(std::make_shared<identity::EnvironmentCredential>());
    sources.push_back(std::make_shared<identity::WorkloadIdentityCredential>());
    if (asks_instance) sources.push_back(std::make_shared<identity::ManagedIdentityCredential>());
    sources.push_back(std::make_shared<identity::AzureCliCredential>());
  }
  Azure::Core::Credentials::TokenRequestContext request;
  request.Scopes = {"https://storage.azure.com/.default"};
  try {
    const auto token = identity::ChainedTokenCredential(sources).GetToken(request, {});
    out.token = token.Token;
    out.expiry = static_cast<std::chrono::system_clock::time_point>(token.ExpiresOn);
  } catch (const Azure::Core::Credentials::AuthenticationException&) {
    if (is_given) throw beacon::Error("Azure gives no token for the secret's TENANT_ID, CLIENT_ID and CLIENT_SECRET");
  }
}
