#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/container.h"

namespace beacon::icechunk {

struct Commit {
  std::string id;
  std::string parent;  // Empty for the first.
  int64_t time_us = 0;
  std::string message;
  std::vector<std::string> branches;
  std::vector<std::string> tags;
};

// The names and the history of a repository's snapshots, in either version of the specification.
class Repository {
 public:
  // Its errors leave `root` to the caller, as do those of the rest.
  Repository(const Store& store, std::string root);

  // The id of a snapshot.
  std::string Resolve(const Revision& revision) const;

  // What leads to a branch or a tag, newest first.
  std::vector<Commit> History() const;

 private:
  enum class RefKind : uint8_t { kBranch, kTag };
  using Refs = std::map<std::string, std::string>;

  Refs RefsOf(RefKind kind) const;
  std::optional<std::string> Find(RefKind kind, const std::string& name) const;
  std::string PrefixOf(RefKind kind) const;

  const Store& store_;
  std::string root_;
  std::optional<Buffer> index_;  // The file `repo`, which version 1 lacks.
};

}  // namespace beacon::icechunk
