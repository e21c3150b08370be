#include "server/services.h"

#include <filesystem>
#include <iostream>

#include "auth/crypto.h"
#include "common/local_file.h"
#include "common/text.h"
#include "server/log.h"

namespace beacon::server {
namespace {

LoginOptions WithAdminPassword(const Settings& settings, AccessControl& access) {
  LoginOptions options = settings.logins;
  if (access.policy()->users.contains(AsciiLower(options.admin_name)))
    Log(Level::kWarn, "a user has the admin's name, and cannot log in", {{"user", options.admin_name}});
  if (!settings.admin_password.empty()) {
    options.admin_hash = HashPassword(settings.admin_password);
    // It may have been replaced because it was lost or seen.
    if (!access.policy()->generated_admin_hash.empty())
      access.Change([](Policy& policy) { policy.generated_admin_hash = ""; });
    return options;
  }
  if (access.policy()->generated_admin_hash.empty()) {
    const std::string password = RandomName();
    access.Change([&](Policy& policy) { policy.generated_admin_hash = HashPassword(password); });
    std::cout << std::format("The password of {} is {}\nIt is not shown again.\n", options.admin_name, password)
              << std::flush;
  }
  options.admin_hash = access.policy()->generated_admin_hash;
  return options;
}

}  // namespace

Services::Services(const Settings& given)
    : settings(given),
      engine(given.engine),
      logins(engine.access(), WithAdminPassword(given, engine.access())),
      dispatcher(given.limits),
      id(RandomName()) {
  // The catalog's lock is held, so what is there was left by a server that was killed.
  std::filesystem::remove_all(settings.scratch_folder);
}

Principal Services::Identify(std::string_view authorization, const std::string& address, bool allows_anonymous) {
  Principal principal;
  try {
    principal = logins.Identify(authorization, address);
  } catch (const BadCredentials& error) {
    metrics.Add("beacon_failed_logins_total");
    Log(Level::kWarn, "login failed", {{"address", address}, {"error", error.what()}});
    throw;
  }
  if (principal == Principal() && !allows_anonymous) throw BadCredentials("this server needs a login");
  return principal;
}

}  // namespace beacon::server
