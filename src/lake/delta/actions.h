#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lake/snapshot.h"

// What the files of a Delta log say.
namespace beacon::lake::delta {

struct Protocol {
  int64_t reader_version = 0;
  int64_t writer_version = 0;
  std::set<std::string> reader_features;
  std::set<std::string> writer_features;
};

struct Metadata {
  std::string Setting(const std::string& key) const { return settings.contains(key) ? settings.at(key) : ""; }

  std::string format;
  std::string schema;
  std::vector<std::string> partition_columns;
  std::map<std::string, std::string> settings;
};

struct VectorPlace {
  std::string_view storage;
  std::string_view text;
  int64_t offset = 0;
  int64_t size = 0;
  int64_t count = 0;
};

// A table may have millions of files, so what is said of them is kept in large pieces of memory.
using Arena = std::pmr::monotonic_buffer_resource;

struct FileAction {
  using PartitionValue = std::pair<std::string_view, std::string_view>;  // Empty text is NULL.

  // Two actions are about the same rows only if this is equal.
  std::string Key() const;

  std::string_view path;  // Still percent-encoded.
  int64_t size = 0;
  std::span<const PartitionValue> partition_values;
  std::string_view statistics;
  const VectorPlace* vector = nullptr;
};

struct Actions {
  static Actions OfJson(const Store& store, const FileInfo& file);
  // A checkpoint's removals are only for VACUUM, and are left out.
  static Actions OfParquet(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store,
                           const FileInfo& file, const ParallelFor& parallel);

  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<std::unique_ptr<Arena>> arenas;
  std::vector<FileAction> added;
  std::vector<FileAction> removed;
  std::vector<std::string> sidecars;
  // Of the commit.
  std::optional<int64_t> time_ms;
  std::string operation;
  std::string transaction;
};

}  // namespace beacon::lake::delta
