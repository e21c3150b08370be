#include <aws/auth/credentials.h>
#include <aws/common/string.h>
#include <aws/crt/Api.h>
#include <aws/crt/io/Bootstrap.h>
#include <aws/crt/io/TlsOptions.h>
#include <aws/sdkutils/aws_profile.h>

#include <future>

#include "storage/remote/credentials.h"

// AWS's own providers, in the order of its default chain. That chain itself would always end at the metadata server.
namespace beacon {
namespace {

using Provider = std::unique_ptr<aws_credentials_provider, decltype(&aws_credentials_provider_release)>;
using String = std::unique_ptr<aws_string, decltype(&aws_string_destroy)>;

struct Library {
  Aws::Crt::ApiHandle api;
  Aws::Crt::Io::TlsContextOptions options = Aws::Crt::Io::TlsContextOptions::InitDefaultClient();
  Aws::Crt::Io::TlsContext tls{options, Aws::Crt::Io::TlsMode::CLIENT};
};

std::string TextOf(aws_byte_cursor text) { return {reinterpret_cast<const char*>(text.ptr), text.len}; }

std::string ProfileProperty(aws_byte_cursor profile_override, const char* property_name) {
  aws_allocator* allocator = aws_default_allocator();
  const String path(aws_get_config_file_path(allocator, nullptr), aws_string_destroy);
  const String name(aws_get_profile_name(allocator, &profile_override), aws_string_destroy);
  const String key(aws_string_new_from_c_str(allocator, property_name), aws_string_destroy);
  if (!path || !name) return "";
  const std::unique_ptr<aws_profile_collection, decltype(&aws_profile_collection_destroy)> profiles(
      aws_profile_collection_new_from_file(allocator, path.get(), AWS_PST_CONFIG), aws_profile_collection_destroy);
  const aws_profile* profile = profiles ? aws_profile_collection_get_profile(profiles.get(), name.get()) : nullptr;
  const aws_profile_property* property = profile != nullptr ? aws_profile_get_property(profile, key.get()) : nullptr;
  return property != nullptr ? aws_string_c_str(aws_profile_property_get_value(property)) : "";
}

// False if the provider is not set up, or has nothing.
bool Ask(aws_credentials_provider* created, Credentials& out) {
  const Provider provider(created, aws_credentials_provider_release);
  std::promise<aws_credentials*> answer;
  const auto on_answer = [](aws_credentials* credentials, int /*error*/, void* promise) {
    aws_credentials_acquire(credentials);
    static_cast<std::promise<aws_credentials*>*>(promise)->set_value(credentials);
  };
  if (!provider || aws_credentials_provider_get_credentials(provider.get(), on_answer, &answer) != AWS_OP_SUCCESS)
    return false;
  const std::unique_ptr<aws_credentials, decltype(&aws_credentials_release)> found(answer.get_future().get(),
                                                                                   aws_credentials_release);
  if (!found) return false;
  out.id = TextOf(aws_credentials_get_access_key_id(found.get()));
  out.secret = TextOf(aws_credentials_get_secret_access_key(found.get()));
  out.token = TextOf(aws_credentials_get_session_token(found.get()));
  if (const uint64_t seconds = aws_credentials_get_expiration_timepoint_seconds(found.get()); seconds < UINT32_MAX)
    out.expiry = std::chrono::system_clock::time_point(std::chrono::seconds(seconds));
  return true;
}

bool AskChain(const std::string& profile_name, bool asks_instance, Credentials& out) {
  static Library& library = *new Library;  // Its threads may outlast the statics.
  aws_allocator* allocator = aws_default_allocator();
  aws_client_bootstrap* bootstrap =
      Aws::Crt::ApiHandle::GetOrCreateStaticDefaultClientBootstrap()->GetUnderlyingHandle();
  aws_tls_ctx* tls = library.tls.GetUnderlyingHandle();
  const aws_byte_cursor name =
      profile_name.empty() ? aws_byte_cursor{} : aws_byte_cursor_from_c_str(profile_name.c_str());
  out.region = ProfileProperty(name, "region");
  out.endpoint = ProfileProperty(name, "endpoint_url");

  const aws_credentials_provider_environment_options environment{};
  const aws_credentials_provider_profile_options profile{
      .profile_name_override = name, .bootstrap = bootstrap, .tls_ctx = tls};
  const aws_credentials_provider_sso_options sso{.profile_name_override = name, .bootstrap = bootstrap, .tls_ctx = tls};
  const aws_credentials_provider_sts_web_identity_options web{
      .bootstrap = bootstrap, .tls_ctx = tls, .profile_name_override = name};
  const aws_credentials_provider_ecs_environment_options container{.bootstrap = bootstrap, .tls_ctx = tls};
  const aws_credentials_provider_imds_options instance{.bootstrap = bootstrap};
  return (profile_name.empty() && Ask(aws_credentials_provider_new_environment(allocator, &environment), out)) ||
         Ask(aws_credentials_provider_new_profile(allocator, &profile), out) ||
         Ask(aws_credentials_provider_new_sso(allocator, &sso), out) ||
         Ask(aws_credentials_provider_new_sts_web_identity(allocator, &web), out) ||
         Ask(aws_credentials_provider_new_ecs_from_environment(allocator, &container), out) ||
         (asks_instance && Ask(aws_credentials_provider_new_imds(allocator, &instance), out));
}

}  // namespace
}  // namespace beacon

void BeaconFindCredentials(const beacon::BucketSettings& settings, bool asks_instance, beacon::Credentials& out) {
  beacon::AskChain(settings.contains("profile") ? settings.at("profile") : "", asks_instance, out);
}
