#pragma once

#include <map>

#include "lake/delta/actions.h"

namespace beacon::lake::delta {

// A table as of one version.
struct State {
  int64_t version = 0;
  Protocol protocol;
  Metadata metadata;
  std::vector<std::unique_ptr<Arena>> arenas;
  std::vector<FileAction> files;  // Oldest first.
};

struct Commit {
  int64_t version = 0;
  int64_t time_ms = 0;
  std::string operation;
};

// The folder _delta_log, as it was when this was made.
class Log {
 public:
  // `table` needs only its store and its root.
  Log(duckdb::ClientContext& context, const Snapshot& table);

  static std::string CommitPath(const std::string& root, int64_t version);

  int64_t latest() const;
  State Replay(int64_t version) const;
  // Those whose files are still there, oldest first.
  std::vector<Commit> History() const;
  // The last at or before that time.
  int64_t VersionAt(int64_t time_ms) const;

 private:
  std::vector<Actions> Read(const std::vector<FileInfo>& files) const;

  duckdb::ClientContext& context_;
  const Snapshot& table_;
  std::map<int64_t, FileInfo> commits_;
  std::map<int64_t, std::vector<FileInfo>> checkpoints_;  // Only complete ones.
};

// The file that a log names by a URI. It must be in the table's own store.
std::string PathOf(const Snapshot& table, const std::string& folder, std::string_view uri);

}  // namespace beacon::lake::delta
