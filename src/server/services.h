#pragma once

#include <string>

#include "auth/logins.h"
#include "engine/engine.h"
#include "server/dispatcher.h"
#include "server/metrics.h"
#include "server/settings.h"

namespace beacon::server {

// Of the original Beacon's API that this serves. Its clients choose their features by it.
inline constexpr const char* kApiVersion = "2.0.0";

// What both ports share. Thread-safe.
struct Services {
  // With no admin password given or kept, it makes one up and prints it.
  explicit Services(const Settings& given);

  // Logins::Identify, which also counts and logs the failures.
  Principal Identify(std::string_view authorization, const std::string& address, bool allows_anonymous);

  const Settings& settings;
  Engine engine;
  Logins logins;
  Metrics metrics;
  Dispatcher dispatcher;
  std::string id;  // By which it knows a query that has come round to it again.
};

}  // namespace beacon::server
