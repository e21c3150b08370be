#pragma once

#include <string>
#include <vector>

#include "duckdb/function/table_function.hpp"

namespace beacon {

// The bind data of a table function whose rows are known once it is bound.
struct KnownRows final : duckdb::TableFunctionData {
  // A table function whose `bind` gives KnownRows.
  static duckdb::TableFunction Function(std::string name, const duckdb::vector<duckdb::LogicalType>& arguments,
                                        duckdb::table_function_bind_t bind);

  // Those of read_X_schema, still without rows.
  static duckdb::unique_ptr<KnownRows> OfSchema(duckdb::vector<duckdb::LogicalType>& types,
                                                duckdb::vector<std::string>& names);
  void AddColumn(const std::string& name, const std::string& arrow_type);

  duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<KnownRows>(*this); }
  bool SupportStatementCache() const override { return false; }

  std::vector<std::vector<duckdb::Value>> rows;
};

}  // namespace beacon
