#include "server/tables.h"

#include "common/text.h"

namespace beacon::server {

std::string TableSql(const std::string& catalog, const std::string& schema, const std::string& name) {
  std::vector<std::string> parts;
  for (const std::string* part : {&catalog, &schema, &name}) {
    if (!part->empty()) parts.push_back(Quoted(*part, '"'));
  }
  return Join(parts, ".");
}

std::shared_ptr<arrow::Schema> SchemaIfReadable(Query& query) try {
  return query.Describe().result;
} catch (const Error&) {
  if (query.is_stopped()) throw;
  return nullptr;
}

}  // namespace beacon::server
