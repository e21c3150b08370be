#include "lake/open_tables.h"

#include "common/error.h"
#include "duckdb/main/client_context_state.hpp"
#include "lake/delta/table.h"
#include "lake/iceberg/table.h"
#include "sql/statement_state.h"
#include "storage/glob.h"

namespace beacon::lake {
namespace {

struct OpenTables final : duckdb::ClientContextState {
  void QueryEnd() override { tables.clear(); }
  using ClientContextState::QueryEnd;

  // A store is one statement's, with one principal's rights.
  std::map<std::tuple<const Store*, TableFormat, std::string, std::string>, std::shared_ptr<const Snapshot>> tables;
};

}  // namespace

std::shared_ptr<const Snapshot> OpenTable(duckdb::ClientContext& context, TableFormat format,
                                          const std::string& location, const duckdb::Value& when) {
  const std::shared_ptr<const Store>& store = StatementState::Of(context).store();
  const std::string folder = PlainFolder(location);
  auto& table = context.registered_state->GetOrCreate<OpenTables>("beacon_open_tables")
                    ->tables[{store.get(), format, folder, when.ToSQLString()}];
  if (!table)
    table = format == TableFormat::kDelta ? std::make_shared<delta::Table>(context, store, folder, when)
                                          : iceberg::Open(store, folder, when);
  return table;
}

}  // namespace beacon::lake
