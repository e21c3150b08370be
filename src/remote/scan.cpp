#include "remote/scan.h"

#include "common/text.h"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/main/client_config.hpp"
#include "duckdb/main/settings.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/table_filter.hpp"
#include "duckdb/storage/statistics/node_statistics.hpp"
#include "remote/plan_sql.h"
#include "sql/arrays/bridge.h"
#include "sql/arrow_rows.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::ColumnIndex;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::unique_ptr;

constexpr uint64_t kMostKeys = 10'000;
// So that a local table is the side of a join that is built, and whose keys are sent.
constexpr uint64_t kAssumedRows = 1'000'000'000;

struct Answer final : duckdb::GlobalTableFunctionState {
  duckdb::ArrowArrayStreamWrapper stream;
  Channel::AwaitRows await_rows;
  std::optional<ArrowRows> rows;
};

LogicalType TypeOf(const RemoteScan& scan, const ColumnIndex& column) {
  return column.IsVirtualColumn() ? LogicalType::BOOLEAN : scan.types[column.GetPrimaryIndex()];
}

// Arrow would change these.
bool TravelsAsText(const LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) {
    return part.id() == LogicalTypeId::TIME_TZ || part.id() == LogicalTypeId::BIT ||
           part.id() == LogicalTypeId::BIGNUM || part.id() == LogicalTypeId::UHUGEINT ||
           part.id() == LogicalTypeId::HUGEINT;
  });
}

// The join tests its keys again, so those that cannot go are simply left out.
void AddKeyFilters(ClientContext& context, const RemoteScan& scan, const duckdb::TableFunctionInitInput& input,
                   RemoteQuery& query) {
  if (scan.shown_sql.empty()) throw Error("a remote table cannot be read with the optimizer's extensions switched off");
  duckdb::vector<duckdb::ColumnBinding> bindings;
  while (bindings.size() < input.column_indexes.size()) bindings.emplace_back(0, bindings.size());
  for (const auto& [column, filter] : input.filters->filters) {
    duckdb::vector<unique_ptr<duckdb::Expression>> conditions;
    conditions.push_back(filter->ToExpression(
        duckdb::BoundColumnRefExpression(TypeOf(scan, input.column_indexes[column]), bindings[column])));
    AddFilters(context, query, bindings, conditions);
  }
}

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& context, duckdb::TableFunctionInitInput& input) {
  return WithDuckDbErrors([&] {
    RemoteScan scan = input.bind_data->Cast<RemoteScan>();
    RemoteQuery query = scan.Reading(context, input.column_indexes);
    if (input.filters && !input.filters->filters.empty()) AddKeyFilters(context, scan, input, query);
    auto answer = duckdb::make_uniq<Answer>();
    answer->await_rows =
        query.server->Start(context, SqlOf(query, scan, input.column_indexes), answer->stream.arrow_array_stream);
    return answer;
  });
}

// To the server, a column that is gone is only an unknown name.
std::string Explained(const std::string& message) {
  const bool is_drift = message.find("does not have a column named") != std::string::npos;
  return message.substr(0, message.find(is_drift ? "\n" : "\n\nLINE ")) +
         (is_drift ? "\nThe remote table's schema has changed; create the table again, or attach the server again"
                   : "");
}

void Read(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) try {
  auto& answer = input.global_state->Cast<Answer>();
  const bool has_rows = answer.rows && answer.rows->has_rows_at_hand();
  if (!has_rows && !answer.await_rows(std::chrono::milliseconds(5)) && PauseIfAllowed(input)) return;
  if (!answer.rows) answer.rows.emplace(context, answer.stream.arrow_array_stream);
  if (answer.rows->names().size() < output.ColumnCount())
    throw Error("{}: its answer has too few columns", input.bind_data->Cast<RemoteScan>().query.server->name());
  answer.rows->Read(context, output);
} catch (const Error& error) {
  ThrowAsDuckDbError(Error("{}", Explained(error.what())));
}

void TakeFilters(ClientContext& context, duckdb::LogicalGet& get, duckdb::FunctionData* data,
                 duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  auto& scan = data->Cast<RemoteScan>();
  WithDuckDbErrors([&] { scan.Reading(context, {}); });
  duckdb::vector<duckdb::ColumnBinding> bindings(scan.types.size());
  for (size_t i = 0; i < get.GetColumnIds().size(); ++i) {
    if (!get.GetColumnIds()[i].IsVirtualColumn())
      bindings[get.GetColumnIds()[i].GetPrimaryIndex()] = {get.table_index, i};
  }
  AddFilters(context, scan.query, bindings, filters);
}

}  // namespace

RemoteScan* RemoteScan::Of(const duckdb::LogicalOperator& op) {
  if (op.type != duckdb::LogicalOperatorType::LOGICAL_GET) return nullptr;
  const auto& get = op.Cast<duckdb::LogicalGet>();
  return get.function.function == Read ? &get.bind_data->Cast<RemoteScan>() : nullptr;
}

RemoteQuery RemoteScan::Reading(ClientContext& context, std::span<const ColumnIndex> columns) {
  if (!query.dialect) query.dialect = query.server->AskDialect(context);
  // A server like this one checks as it binds the query, which spares it another listing of the files.
  if (const auto table = std::exchange(unchecked_table, std::nullopt); table && !query.dialect->is_native) {
    const RemoteColumns now = query.server->AskColumns(context, table->first);
    const RemoteColumns& pinned = table->second;
    for (size_t i = 0; i < pinned.names.size(); ++i) {
      const auto found = std::ranges::find(now.names, pinned.names[i]);
      const std::string type = found != now.names.end() ? now.types[found - now.names.begin()] : "";
      if (type != pinned.types[i])
        throw Error("{}: {}", query.server->name(), DriftMessage(pinned.names[i], pinned.types[i], type));
    }
  }
  RemoteQuery reading = query;
  reading.select.columns.clear();
  for (const ColumnIndex& column : columns) {
    reading.select.columns.push_back(column.IsVirtualColumn() ? "true"
                                                              : query.select.columns[column.GetPrimaryIndex()]);
    reading.select.has_plain_columns &= !column.IsVirtualColumn();
  }
  return reading;
}

std::string SqlOf(RemoteQuery query, const RemoteScan& scan, std::span<const ColumnIndex> columns) {
  for (size_t i = 0; query.dialect->is_native && i < columns.size(); ++i) {
    std::string& column = query.select.columns[i];
    if (TravelsAsText(TypeOf(scan, columns[i]))) column = std::format("CAST({} AS VARCHAR)", column);
  }
  return query.select.PrintAll(query.dialect->is_native);
}

RemoteScans& RemoteScans::Of(ClientContext& context) {
  return *context.registered_state->GetOrCreate<RemoteScans>(kKey);
}

void RemoteScans::AllowManyKeys(ClientContext& context) {
  duckdb::LocalUserSettings& settings = context.config.user_settings;
  if (settings.IsSet(duckdb::DynamicOrFilterThresholdSetting::SettingIndex)) return;
  settings.SetUserSetting(duckdb::DynamicOrFilterThresholdSetting::SettingIndex, duckdb::Value::UBIGINT(kMostKeys));
  has_set_keys = true;
}

void RemoteScans::QueryEnd(ClientContext& context) {
  if (std::exchange(has_set_keys, false))
    context.config.user_settings.ClearSetting(duckdb::DynamicOrFilterThresholdSetting::SettingIndex);
  aliases.Restart();
}

duckdb::TableFunction RemoteScanFunction() {
  duckdb::TableFunction function(kScanName, {}, Read, nullptr, Start);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.pushdown_complex_filter = TakeFilters;
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    const Select& select = data->Cast<RemoteScan>().query.select;
    return duckdb::make_uniq<duckdb::NodeStatistics>(select.is_one_group ? 1 : kAssumedRows);
  };
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<duckdb::FunctionData>) {
    return duckdb::virtual_column_map_t{{duckdb::COLUMN_IDENTIFIER_EMPTY, {"", LogicalType::BOOLEAN}}};
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    const auto& scan = input.bind_data->Cast<RemoteScan>();
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Server"] = scan.query.server->name();
    lines["SQL"] = scan.shown_sql;
    return lines;
  };
  // DuckDB then neither copies the scan nor takes two for the same.
  function.serialize = [](duckdb::Serializer&, duckdb::optional_ptr<duckdb::FunctionData>,
                          const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("a remote scan cannot be serialised");
  };
  function.deserialize = [](duckdb::Deserializer&, duckdb::TableFunction&) -> unique_ptr<duckdb::FunctionData> {
    throw duckdb::NotImplementedException("a remote scan cannot be deserialised");
  };
  return function;
}

}  // namespace beacon
