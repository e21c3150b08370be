#pragma once

#include <optional>

#include "formats/hdf5/btree2.h"
#include "formats/hdf5/chunk_index.h"

// The chunk indexes that search by position.
namespace beacon::hdf5 {

// The only index before HDF5 1.10, and so that of most netCDF-4 files.
class BTree1Index final : public ChunkIndex {
 public:
  using ChunkIndex::ChunkIndex;

 private:
  std::optional<StoredChunk> Search(const Shape& origin) const override;
  Buffer ReadNode(uint64_t address) const;
  void CheckKeys(Cursor entries) const;
  uint64_t KeySize() const;
  uint64_t EntrySize() const { return KeySize() + storage().addressing.address_size; }
};

// For datasets with several unlimited axes.
class BTree2Index final : public ChunkIndex {
 public:
  using ChunkIndex::ChunkIndex;

 private:
  std::optional<StoredChunk> Search(const Shape& origin) const override;

  mutable std::optional<BTree2> tree_;
};

}  // namespace beacon::hdf5
