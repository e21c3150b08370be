#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "scan/merge.h"

// Hive-style folders: `year=2024/` gives every file below it a column `year`.
namespace beacon {

// Collects the partition columns of a collection, a path at a time.
class PartitionFinder {
 public:
  PartitionFinder() = default;
  // These are of the type given, kText or kInt64, and must exist.
  explicit PartitionFinder(std::map<std::string, ValueType> declared) : declared_(std::move(declared)) {}

  // Whether the path has any.
  bool Add(std::string_view path);

  // Inserts them after the other columns of `*`, but for names that the files themselves use.
  void AddColumnsTo(std::vector<Column>& columns) const;

 private:
  struct Key {
    std::string name;
    bool is_integer = true;
  };

  std::map<std::string, ValueType> declared_;
  std::vector<Key> keys_;
  std::string last_folder_;
  bool last_has_any_ = false;
};

// The value of a column that comes from the path. It has no elements where it is NULL.
Attribute PathValue(const Column& column, std::string_view path);

}  // namespace beacon
