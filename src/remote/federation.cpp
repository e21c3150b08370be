#include "remote/federation.h"

#include "auth/denied.h"
#include "common/text.h"
#include "remote/pushdown.h"
#include "remote/remotes.h"
#include "remote/scan.h"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"
#include "sql/reader_options.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;

constexpr std::array kOptions{"tls", "tls_ca", "secret", "timeout"};

Remotes::Table TableOf(ClientContext& context, const duckdb::TableFunctionBindInput& input) {
  const OwnerScope scope(context, input);
  // It would lend the admin's credentials.
  if (SessionAccess::Of(context).is_restricted() && !SessionAccess::Of(context).is_owner())
    throw Denied("only the admin may name a server");
  const std::string location = input.inputs[0].ToString();
  if (const duckdb::Value* attachment = Option(input, "attachment"))
    return Remotes::Of(context).AttachedTable(context, attachment->ToString(), location);
  Remotes::Options options;
  for (const char* name : kOptions) {
    if (const duckdb::Value* value = Option(input, name)) options.emplace_back(name, value->ToString());
  }
  Remotes::Table table = Remotes::Of(context).TableAt(context, location, options);
  const duckdb::Value* names = Option(input, "names");
  const duckdb::Value* types = Option(input, "types");
  table.columns = names != nullptr && types != nullptr
                      ? RemoteColumns{Strings(*names, "names"), Strings(*types, "types")}
                      : table.server->AskColumns(context, table.sql);
  if (table.columns.names.size() != table.columns.types.size()) throw Error("each name needs a type");
  return table;
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                              duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  Remotes::Table table = WithDuckDbErrors([&] { return TableOf(context, input); });
  auto source = std::make_shared<Source>(RemoteScans::Of(context).aliases.Next());
  source->print = [sql = table.sql](std::span<const size_t>, bool) { return sql; };
  for (size_t i = 0; i < table.columns.names.size(); ++i) {
    const std::string& name = table.columns.names[i];
    types.push_back(duckdb::TransformStringToLogicalType(table.columns.types[i], context));
    source->columns.push_back(source->alias + '.' + Quoted(name, '"'));
    source->checks.push_back(Quoted(name, '\'') + ", " + Quoted(table.columns.types[i], '\''));
  }
  for (std::string& name : StatementState::Of(context).EngineNames(table.columns.names))
    names.push_back(std::move(name));
  input.table_function.name = kScanName;
  auto scan = duckdb::make_uniq<RemoteScan>();
  scan->query = {.select = Select::Of(std::move(source)), .server = table.server};
  scan->types = types;
  scan->unchecked_table = {std::move(table.sql), std::move(table.columns)};
  return scan;
}

}  // namespace

void RegisterFederation(duckdb::ExtensionLoader& loader) {
  RemoteStatements::Put(loader.GetDatabaseInstance(), duckdb::make_shared_ptr<Remotes>());
  duckdb::TableFunction function = RemoteScanFunction();
  function.name = Remotes::kFunction;
  function.arguments = {LogicalType::VARCHAR};
  function.bind = Bind;
  for (const char* name : kOptions) function.named_parameters[name] = LogicalType::VARCHAR;
  function.named_parameters["attachment"] = LogicalType::VARCHAR;
  function.named_parameters["names"] = function.named_parameters["types"] = LogicalType::LIST(LogicalType::VARCHAR);
  loader.RegisterFunction(function);
  RegisterDialectFunctions(loader);
  RegisterPushdown(loader.GetDatabaseInstance().config);
}

}  // namespace beacon
