#include "sql/input_rows.h"

#include "common/text.h"
#include "duckdb/main/client_context_state.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrow_rows.h"

namespace beacon {
namespace {

struct Input final : duckdb::ClientContextState {
  std::shared_ptr<ArrowRows> rows;
};

struct Scan final : duckdb::GlobalTableFunctionState {
  std::shared_ptr<ArrowRows> rows;
};

std::shared_ptr<ArrowRows>& RowsOf(duckdb::ClientContext& context) {
  std::shared_ptr<ArrowRows>& rows = context.registered_state->GetOrCreate<Input>(kInputFunction)->rows;
  if (!rows) throw duckdb::InvalidInputException("there are no rows to read");
  return rows;
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& /*input*/,
                                              duckdb::vector<duckdb::LogicalType>& types,
                                              duckdb::vector<std::string>& names) {
  types = RowsOf(context)->ExactTypes(context);
  while (names.size() < types.size()) names.push_back(std::format("column{}", names.size()));
  return duckdb::make_uniq<duckdb::TableFunctionData>();
}

// The stream then ends with the query.
duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Start(duckdb::ClientContext& context,
                                                           duckdb::TableFunctionInitInput& /*input*/) {
  auto scan = duckdb::make_uniq<Scan>();
  scan->rows = std::move(RowsOf(context));
  return scan;
}

void Read(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  WithDuckDbErrors([&] { input.global_state->Cast<Scan>().rows->Read(context, output); });
}

}  // namespace

std::string QueryOfInput(duckdb::ClientContext& context, ArrowArrayStream& stream) {
  std::shared_ptr<ArrowRows> rows;
  context.RunFunctionInTransaction([&] { rows = std::make_shared<ArrowRows>(context, stream); });
  if (rows->names().empty()) {
    duckdb::DataChunk none;
    rows->Read(context, none);  // It may yet fail.
    return "";
  }
  std::vector<std::string> columns;
  for (const std::string& name : rows->names()) {
    const std::string own = std::format("#{}", columns.size() + 1);
    columns.push_back(name.empty() ? own : std::format("{} AS {}", own, Quoted(name, '"')));
  }
  context.registered_state->GetOrCreate<Input>(kInputFunction)->rows = std::move(rows);
  return std::format("SELECT {} FROM {}()", Join(columns, ", "), kInputFunction);
}

void RegisterInputRows(duckdb::ExtensionLoader& loader) {
  loader.RegisterFunction(duckdb::TableFunction(kInputFunction, {}, Read, Bind, Start));
}

}  // namespace beacon
