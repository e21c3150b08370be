#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "duckdb/main/client_context.hpp"

namespace duckdb {
class GroupedAggregateHashTable;
}

namespace beacon {

// Numbers the distinct rows of some keys, in order of appearance. Rows are equal when GROUP BY says so.
class KeyDictionary {
 public:
  KeyDictionary(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& types);
  KeyDictionary(const KeyDictionary&) = delete;
  KeyDictionary& operator=(const KeyDictionary&) = delete;
  ~KeyDictionary();

  // Appends the id of each row of `keys` to `ids`. A new row gets the next id, or with `add` off, kNoId.
  void Number(duckdb::DataChunk& keys, bool add, std::vector<uint32_t>& ids);

  uint64_t size() const { return values_.size(); }

  // One key's value for each id.
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> Values(size_t key);

 private:
  std::unique_ptr<duckdb::GroupedAggregateHashTable> table_;
  duckdb::DataChunk values_;
};

}  // namespace beacon
