#pragma once

#include <span>

#include "duckdb/function/copy_function.hpp"
#include "lake/delta/table.h"

namespace beacon::lake::delta {

struct WrittenFile {
  std::string path;  // From the root.
  std::vector<std::optional<std::string>> partition_values;
  duckdb::CopyFunctionFileStatistics statistics;
};

// As the log spells it. Empty for NULL.
std::optional<std::string> PartitionText(const duckdb::Value& value, const Field& field);

// Adds the files in a new version, after those that others have committed meanwhile.
void CommitAppend(duckdb::ClientContext& context, const Table& table, std::span<const WrittenFile> files);

}  // namespace beacon::lake::delta
