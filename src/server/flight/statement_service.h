#pragma once

#include <arrow/flight/server.h>

#include <memory>

#include "server/services.h"

namespace beacon::server {

// The CatalogService, with the commands of Flight SQL that run statements.
std::unique_ptr<arrow::flight::FlightServerBase> MakeStatementService(Services& services);

}  // namespace beacon::server
