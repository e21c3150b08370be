#pragma once

#include <arrow/flight/server.h>

#include "server/query.h"

// Who makes a call, and how it fails.
namespace beacon::server {

namespace flight = arrow::flight;

// Every call is then made by a known principal. A handshake gives a token.
void AddLogins(Services& services, flight::FlightServerOptions& options);

Caller CallerOf(const flight::ServerCallContext& context);

arrow::Status StatusOf(const std::exception& error);

// What `work` returns or throws, as Arrow wants it.
template <typename Result, typename Work>
Result Answering(const Work& work) try {
  return work();
} catch (const std::exception& error) {
  return StatusOf(error);
}

}  // namespace beacon::server
