#include "sql/known_rows.h"

namespace beacon {
namespace {

struct Position final : duckdb::GlobalTableFunctionState {
  size_t next_row = 0;
};

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> Start(duckdb::ClientContext& /*context*/,
                                                           duckdb::TableFunctionInitInput& /*input*/) {
  return duckdb::make_uniq<Position>();
}

void Read(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto& rows = input.bind_data->Cast<KnownRows>().rows;
  size_t& next_row = input.global_state->Cast<Position>().next_row;
  const size_t count = std::min<size_t>(rows.size() - next_row, STANDARD_VECTOR_SIZE);
  for (size_t i = 0; i < count; ++i, ++next_row) {
    for (size_t column = 0; column < output.ColumnCount(); ++column) output.SetValue(column, i, rows[next_row][column]);
  }
  output.SetCardinality(count);
}

}  // namespace

duckdb::TableFunction KnownRows::Function(std::string name, const duckdb::vector<duckdb::LogicalType>& arguments,
                                          duckdb::table_function_bind_t bind) {
  return {std::move(name), arguments, Read, bind, Start};
}

duckdb::unique_ptr<KnownRows> KnownRows::OfSchema(duckdb::vector<duckdb::LogicalType>& types,
                                                  duckdb::vector<std::string>& names) {
  names = {"column_name", "data_type", "nullable"};
  types = {duckdb::LogicalType::VARCHAR, duckdb::LogicalType::VARCHAR, duckdb::LogicalType::BOOLEAN};
  return duckdb::make_uniq<KnownRows>();
}

void KnownRows::AddColumn(const std::string& name, const std::string& arrow_type) {
  rows.push_back({name, arrow_type, duckdb::Value::BOOLEAN(true)});
}

}  // namespace beacon
