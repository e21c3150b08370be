#pragma once

#include <arrow/flight/sql/server.h>

#include "server/flight/calls.h"

namespace beacon::server {

using InfoResult = arrow::Result<std::unique_ptr<flight::FlightInfo>>;
using StreamResult = arrow::Result<std::unique_ptr<flight::FlightDataStream>>;

// `schema` may be null.
InfoResult MakeInfo(const std::shared_ptr<arrow::Schema>& schema, const flight::FlightDescriptor& descriptor,
                    std::string ticket);

// The commands of Flight SQL that tell of the server and its tables.
class CatalogService : public flight::sql::FlightSqlServerBase {
 public:
  using Context = flight::ServerCallContext;
  using Descriptor = flight::FlightDescriptor;

  explicit CatalogService(Services& services);

  InfoResult GetFlightInfoCatalogs(const Context& context, const Descriptor& descriptor) override;
  StreamResult DoGetCatalogs(const Context& context) override;
  InfoResult GetFlightInfoSchemas(const Context& context, const flight::sql::GetDbSchemas& command,
                                  const Descriptor& descriptor) override;
  StreamResult DoGetDbSchemas(const Context& context, const flight::sql::GetDbSchemas& command) override;
  InfoResult GetFlightInfoTables(const Context& context, const flight::sql::GetTables& command,
                                 const Descriptor& descriptor) override;
  StreamResult DoGetTables(const Context& context, const flight::sql::GetTables& command) override;
  InfoResult GetFlightInfoTableTypes(const Context& context, const Descriptor& descriptor) override;
  StreamResult DoGetTableTypes(const Context& context) override;
  InfoResult GetFlightInfoPrimaryKeys(const Context& context, const flight::sql::GetPrimaryKeys& command,
                                      const Descriptor& descriptor) override;
  StreamResult DoGetPrimaryKeys(const Context& context, const flight::sql::GetPrimaryKeys& command) override;

 protected:
  Services& services() const { return services_; }

 private:
  // The result of `sql`, under the names and nullability of `schema`.
  std::shared_ptr<arrow::Table> Ask(const Context& context, const std::string& sql,
                                    const std::shared_ptr<arrow::Schema>& schema) const;

  Services& services_;
};

}  // namespace beacon::server
