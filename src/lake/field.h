#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/types/value.hpp"

namespace beacon::lake {

// A column of a table, or a part of one.
struct Field {
  static constexpr size_t kDeepest = 64;

  // Sets `type`, of a struct, a list or a map, from `children`.
  void Nest(duckdb::LogicalTypeId kind);

  std::string name;
  duckdb::LogicalType type;
  std::vector<Field> children;  // A list has one, and a map two.

  // How a data file has it: by the id if both have ids, else by one of the names.
  std::optional<int32_t> id;
  std::vector<std::string> stored_names;
  duckdb::Value if_absent = duckdb::Value();
  bool is_required = false;
};

// With its type, whatever the session's time zone. Throws if it is none of that type.
duckdb::Value ValueOfText(std::string_view text, const duckdb::LogicalType& type);

// Of "decimal(9,2)". Empty for another name.
std::optional<duckdb::LogicalType> DecimalNamed(std::string_view name);

}  // namespace beacon::lake
