#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/common/allocator.hpp"
#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "duckdb/common/types/data_chunk.hpp"

namespace beacon {

// Consecutive rows of a result, as text or as an Arrow batch.
struct Piece {
  size_t bytes = 0;
  duckdb::AllocatedData text;
  duckdb::ArrowArrayWrapper batch;
};

// Turns rows into pieces. Each thread of a query has its own.
class Encoder {
 public:
  using Emit = std::function<void(Piece)>;

  virtual ~Encoder() = default;

  virtual void Encode(duckdb::DataChunk& rows, const Emit& emit) = 0;

  // Emits the rows that Encode has held back.
  virtual void Flush(const Emit& /*emit*/) {}
};

// The columns of a result.
struct ResultShape {
  duckdb::vector<std::string> names;  // Without case marks.
  duckdb::vector<duckdb::LogicalType> types;
  bool is_plan = false;       // The result of EXPLAIN.
  bool quotes_names = false;  // Its text values may hold case marks.
};

using EncoderFactory = std::function<std::unique_ptr<Encoder>(duckdb::ClientContext&, const ResultShape&)>;

}  // namespace beacon
