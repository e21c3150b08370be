#pragma once

#include <memory>

#include "server/services.h"

namespace beacon::server {

// Speaks Flight SQL until it is destroyed.
class FlightServer {
 public:
  virtual ~FlightServer() = default;

  virtual int port() const = 0;
};

std::unique_ptr<FlightServer> StartFlightServer(Services& services);

}  // namespace beacon::server
