#pragma once

#include <optional>
#include <span>
#include <vector>

#include "duckdb/common/multi_file/multi_file_data.hpp"
#include "duckdb/common/types/vector.hpp"
#include "lake/field.h"

namespace beacon::lake {

// Where one file has a field, and how its values become those of the table: renamed, reordered and widened.
struct StoredColumn {
  using Columns = std::span<const duckdb::MultiFileColumnDefinition>;

  // `field` must outlive it.
  static StoredColumn Find(const Field& field, Columns columns, bool by_id);

  // For a field that the file has. `result` is flat, and has room.
  void Convert(duckdb::Vector& stored, duckdb::Vector& result, size_t count) const;

  const Field* field = nullptr;
  std::optional<size_t> position;  // Among the columns. Empty if the file lacks it.
  bool is_as_stored = false;
  std::vector<StoredColumn> children;
};

}  // namespace beacon::lake
