#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "duckdb/function/table/arrow.hpp"

namespace beacon {

// An Arrow stream as DuckDB's chunks. For one thread at a time.
class ArrowRows {
 public:
  // Takes over `stream`. It needs a transaction.
  ArrowRows(duckdb::ClientContext& context, ArrowArrayStream& stream);

  const duckdb::vector<std::string>& names() const { return names_; }

  // Where a column's metadata has the type that it had in a Beacon, that one.
  duckdb::vector<duckdb::LogicalType> ExactTypes(duckdb::ClientContext& context) const;

  // Whether Read can do without the stream.
  bool has_rows_at_hand() const {
    return batch_ && std::cmp_less(batch_->chunk_offset, batch_->chunk->arrow_array.length);
  }

  // Casts the columns to the types of `rows`, which is left empty at the end.
  void Read(duckdb::ClientContext& context, duckdb::DataChunk& rows);

 private:
  void Check(int status);

  duckdb::ArrowArrayStreamWrapper stream_;
  duckdb::vector<std::string> names_;
  std::vector<std::string> exact_types_;
  duckdb::arrow_column_map_t arrow_types_;
  duckdb::DataChunk plain_;
  std::optional<duckdb::ArrowScanLocalState> batch_;
};

}  // namespace beacon
