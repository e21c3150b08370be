#pragma once

#include <cstdint>

#include "duckdb/common/allocator.hpp"

namespace beacon {

// DuckDB does not count most lists and strings that expressions make against its memory limit, so one query could take
// all of a server's memory. Through this allocator, and DuckDB's default one from now on, large allocations are
// counted.
duckdb::unique_ptr<duckdb::Allocator> MakeCountingAllocator();

// For all of them in the process.
void LimitLargeAllocations(uint64_t bytes);

}  // namespace beacon
