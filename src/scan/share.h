#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scan/index/record.h"
#include "scan/merge.h"
#include "scan/tile.h"

namespace beacon {

class Collection;

// The indexes of one axis of a file's grid.
struct Slab {
  uint64_t axis = 0;
  IndexRange range;
};

// Part of a collection, for another process to scan without listing or reading the rest.
struct Share {
  struct Piece {
    uint64_t file = 0;
    uint64_t member = 0;  // Of a container.
    std::optional<Slab> slab;
  };

  std::string Encode() const;
  static Share Decode(std::string_view record);

  std::vector<Column> columns;  // Of the whole collection.
  std::string snapshot;         // Of a repository.
  std::vector<FileInfo> files;
  std::vector<Piece> pieces;
};

struct ShareOptions {
  uint64_t count = 1;               // Fewer if there is not enough to cut.
  uint64_t most_rows = UINT64_MAX;  // More if they would be larger.
};

// What a scan has left of one file once it is pruned, and where that can be cut without cutting a chunk.
struct Workload {
  static Workload Of(const FileScan& file, ShareOptions options);

  uint64_t rows = 0;
  uint64_t axis = 0;
  uint64_t step = 0;  // None if it cannot be cut.
  IndexSet indexes;
};

// For each of some pieces of work, the number of its share. Shares are runs of about equal weight.
std::vector<size_t> Deal(std::span<const double> weights, uint64_t count);

// `workloads` are by file.
std::vector<Share> CutShares(const Collection& collection, std::span<const Workload> workloads, ShareOptions options);

void PutFile(const FileInfo& file, std::string& out);
FileInfo GetFile(RecordReader& reader);

}  // namespace beacon
