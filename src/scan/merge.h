#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cf/column_type.h"
#include "scan/file_schema.h"
#include "scan/runtime.h"

namespace beacon {

enum class Origin : uint8_t { kFile, kPath, kFolder };

// A column of a collection.
struct Column {
  std::string name;
  ColumnType type;
  bool is_hidden = false;
  Origin origin = Origin::kFile;
  // For a query that uses the column: what to tell the user, and why it has to fail.
  std::vector<std::string> notices;
  std::string problem;
  std::map<std::string, std::string> units;  // Each spelling, and the first file that has it.
};

// For each type that a column has, the first file in which it has it.
using TypeSamples = std::map<ValueType, const std::string*>;

// Sets the column's type to one that holds all of these, and its notices or its problem.
void Widen(const TypeSamples& types, Column& column);

// For a query that uses these of the columns: gives their notices, and throws if one cannot be read.
void CheckUse(const std::vector<Column>& columns, std::span<const size_t> used, Runtime& runtime);

struct SchemaSample {
  const FileSchema* schema;
  std::string path;  // The first file that has it.
};

// Merges columns by exact name, widens their types, and adds `_file`. Those in `*` come first, variables before
// attributes. The types do not depend on the order of the samples.
std::vector<Column> MergeSchemas(const std::vector<SchemaSample>& samples);

}  // namespace beacon
