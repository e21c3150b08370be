#pragma once

#include <map>
#include <optional>
#include <set>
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
  std::string storage;  // Empty for a file without a deletion vector.
  std::string text;
  int64_t offset = 0;
  int64_t size = 0;
  int64_t count = 0;
};

struct FileAction {
  // Two actions are about the same rows only if this is equal.
  std::string Key() const;

  std::string path;  // Still percent-encoded.
  int64_t size = 0;
  std::vector<std::pair<std::string, std::string>> partition_values;  // Empty text is NULL.
  std::string statistics;
  VectorPlace vector;
};

struct Actions {
  static Actions OfJson(const Store& store, const FileInfo& file);
  // A checkpoint's removals are only for VACUUM, and are left out.
  static Actions OfParquet(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store,
                           const FileInfo& file);

  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<FileAction> added;
  std::vector<FileAction> removed;
  std::vector<std::string> sidecars;
  // Of the commit.
  std::optional<int64_t> time_ms;
  std::string operation;
  std::string transaction;
};

}  // namespace beacon::lake::delta
