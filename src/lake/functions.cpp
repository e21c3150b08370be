#include "lake/functions.h"

#include "duckdb/main/extension/extension_loader.hpp"
#include "lake/delta/insert.h"
#include "lake/delta/table.h"
#include "lake/iceberg/metadata.h"
#include "lake/open_tables.h"
#include "lake/table_scan.h"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"
#include "sql/known_rows.h"
#include "sql/output/arrow_type_name.h"
#include "sql/reader_options.h"
#include "sql/rows/row_table.h"
#include "sql/statement_state.h"
#include "storage/glob.h"

namespace beacon::lake {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;
using duckdb::TableFunctionBindInput;
using duckdb::Value;
using BindData = duckdb::unique_ptr<duckdb::FunctionData>;
using Names = duckdb::vector<std::string>;
using Types = duckdb::vector<LogicalType>;

std::string LocationOf(const TableFunctionBindInput& input) {
  const Value& location = input.inputs[0];
  if (location.IsNull() || location.type() != LogicalType::VARCHAR)
    throw Error("{} takes one folder, not a list", input.table_function.name);
  return location.ToString();
}

std::shared_ptr<const Snapshot> TableOf(ClientContext& context, const TableFunctionBindInput& input) {
  const OwnerScope scope(context, input);
  std::vector<Value> whens(input.inputs.begin() + 1, input.inputs.end());
  for (const auto& [name, value] : input.named_parameters) whens.push_back(value);
  std::erase_if(whens, [](const Value& value) { return value.IsNull(); });
  return WithDuckDbErrors([&] {
    if (whens.size() > 1) throw Error("give only one version, time or snapshot");
    const TableFormat format =
        input.table_function.name.starts_with("read_delta") ? TableFormat::kDelta : TableFormat::kIceberg;
    return OpenTable(context, format, LocationOf(input), whens.empty() ? Value() : whens[0]);
  });
}

BindData BindRead(ClientContext& context, TableFunctionBindInput& input, Types& types, Names& names) {
  return BindTableScan(context, TableOf(context, input), types, names);
}

BindData BindSchema(ClientContext& context, TableFunctionBindInput& input, Types& types, Names& names) {
  auto schema = KnownRows::OfSchema(types, names);
  const std::shared_ptr<const Snapshot> table = TableOf(context, input);
  for (const Field& field : table->fields) {
    schema->AddColumn(field.name, ArrowTypeName(field.type));
    schema->rows.back().back() = Value::BOOLEAN(!field.is_required);
  }
  return schema;
}

Value TimeOf(int64_t milliseconds) {
  return Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(duckdb::Timestamp::FromEpochMs(milliseconds)));
}

BindData BindVersions(ClientContext& context, TableFunctionBindInput& input, Types& types, Names& names) {
  names = {"version", "timestamp", "operation"};
  types = {LogicalType::BIGINT, LogicalType::TIMESTAMP_TZ, LogicalType::VARCHAR};
  const std::shared_ptr<const Snapshot> table =
      WithDuckDbErrors([&] { return OpenTable(context, TableFormat::kDelta, LocationOf(input), Value()); });
  auto listing = duckdb::make_uniq<KnownRows>();
  for (const delta::Commit& commit : WithDuckDbErrors([&] { return delta::Log(context, *table).History(); }))
    listing->rows.push_back({Value::BIGINT(commit.version), TimeOf(commit.time_ms),
                             commit.operation.empty() ? Value() : Value(commit.operation)});
  return listing;
}

BindData BindSnapshots(ClientContext& context, TableFunctionBindInput& input, Types& types, Names& names) {
  names = {"snapshot_id", "parent_id", "timestamp", "operation", "is_current"};
  types = {LogicalType::BIGINT, LogicalType::BIGINT, LogicalType::TIMESTAMP_TZ, LogicalType::VARCHAR,
           LogicalType::BOOLEAN};
  auto listing = duckdb::make_uniq<KnownRows>();
  WithDuckDbErrors([&] {
    const iceberg::Metadata metadata(*StatementState::Of(context).store(), PlainFolder(LocationOf(input)));
    NamingTheFile(metadata.path(), [&] {
      for (const Json snapshot : metadata.json()["snapshots"].Items()) {
        const int64_t id = snapshot.Need("snapshot-id").Integer();
        const Json parent = snapshot["parent-snapshot-id"];
        const Json operation = snapshot["summary"]["operation"];
        listing->rows.push_back({Value::BIGINT(id), parent ? Value::BIGINT(parent.Integer()) : Value(),
                                 TimeOf(snapshot.Need("timestamp-ms").Integer()),
                                 operation ? Value(operation.TextOr("")) : Value(),
                                 Value::BOOLEAN(id == metadata.json()["current-snapshot-id"].IntegerOr(-1))});
      }
    });
  });
  return listing;
}

void Register(duckdb::ExtensionLoader& loader, const std::string& name, duckdb::TableFunction function,
              std::span<const char* const> options) {
  duckdb::TableFunctionSet overloads(name);
  function.name = name;
  for (const char* option : options) function.named_parameters[option] = LogicalType::ANY;
  for (const size_t count : {1, 2}) {
    function.arguments.assign(count, LogicalType::ANY);
    overloads.AddFunction(function);
  }
  loader.RegisterFunction(std::move(overloads));
}

}  // namespace

void RegisterLakeFunctions(duckdb::ExtensionLoader& loader) {
  duckdb::TableFunction read = TableScanFunction();
  read.bind = BindRead;
  const std::map<std::string, std::vector<const char*>> options{{"read_delta", {"version", "timestamp"}},
                                                                {"read_iceberg", {"snapshot_id"}}};
  for (const auto& [name, own] : options) {
    Register(loader, name, read, own);
    Register(loader, name + "_schema", KnownRows::Function("", {}, BindSchema), own);
  }
  loader.RegisterFunction(KnownRows::Function("delta_versions", {LogicalType::VARCHAR}, BindVersions));
  loader.RegisterFunction(KnownRows::Function("iceberg_snapshots", {LogicalType::VARCHAR}, BindSnapshots));
  loader.RegisterFunction(delta::InsertFunction());
}

}  // namespace beacon::lake
