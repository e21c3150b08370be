#include "sql/parameters.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/parser/sql_statement.hpp"
#include "sql/arrow_rows.h"

namespace beacon {

std::vector<Parameters> Parameters::Read(duckdb::ClientContext& context, ArrowArrayStream& stream) try {
  std::vector<Parameters> runs;
  context.RunFunctionInTransaction([&] {
    ArrowRows rows(context, stream);
    if (rows.names().empty()) {
      runs.emplace_back();
      return;
    }
    duckdb::DataChunk chunk;
    chunk.Initialize(context, rows.ExactTypes(context));
    for (rows.Read(context, chunk); chunk.size() > 0; chunk.Reset(), rows.Read(context, chunk)) {
      for (size_t row = 0; row < chunk.size(); ++row) {
        Parameters& run = runs.emplace_back();
        for (size_t n = 0; n < chunk.ColumnCount(); ++n)
          run.values.emplace_back(rows.names()[n], chunk.GetValue(n, row));
      }
    }
  });
  return runs;
} catch (const duckdb::Exception& error) {
  throw Error("the parameters cannot be read: {}", duckdb::ErrorData(error).RawMessage());
}

std::string Parameters::AsArguments() const {
  std::vector<std::string> arguments;
  for (const auto& [name, value] : values) {
    const bool is_positional = name == std::to_string(arguments.size() + 1);
    // The digits of a number are exact only as text, and text takes the type that its place needs.
    std::string literal = value.IsNull() ? "NULL" : Quoted(value.ToString(), '\'');
    if (!value.IsNull() && value.type() != duckdb::LogicalType::VARCHAR)
      literal = std::format("CAST({} AS {})", literal, value.type().ToString());
    arguments.push_back(is_positional ? literal : std::format("{} := {}", Quoted(name, '"'), literal));
  }
  return Join(arguments, ", ");
}

duckdb::case_insensitive_map_t<duckdb::BoundParameterData> Parameters::For(
    const duckdb::SQLStatement& statement) const {
  const auto& placeholders = statement.named_param_map;
  if (placeholders.size() != values.size())
    throw Error("the statement has {} parameters, but {} are given", placeholders.size(), values.size());
  duckdb::case_insensitive_map_t<duckdb::BoundParameterData> bound;
  for (const auto& [name, value] : values) {
    if (placeholders.contains(name)) bound.emplace(name, value);
  }
  if (bound.size() == values.size()) return bound;
  bound.clear();
  for (const auto& [name, position] : placeholders) {
    if (position - 1 < values.size()) bound.emplace(name, values[position - 1].second);
  }
  return bound;
}

}  // namespace beacon
