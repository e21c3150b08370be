#pragma once

#include "formats/hdf5/chunk_index.h"

// The chunk indexes that go by a chunk's number.
namespace beacon::hdf5 {

// A single chunk, or unfiltered chunks one after another: there is nothing to read.
class ImplicitIndex final : public ChunkIndex {
 public:
  using ChunkIndex::ChunkIndex;

 private:
  std::optional<StoredChunk> Search(const Shape& origin) const override;
};

// What the two arrays of entries share: blocks that start alike, and pages within the large ones.
class EntryArrayIndex : public ChunkIndex {
 public:
  using ChunkIndex::ChunkIndex;

 protected:
  struct Entries {
    uint64_t count;
    uint64_t entry_size;
    uint64_t page_entries;

    bool is_paged() const { return count > page_entries; }
    uint64_t pages() const { return CeilDivide(count, page_entries); }
  };

  // A signature, a version, the kind of entries and the address of the header.
  uint64_t BlockPrefixSize() const { return kPrefixSize + 1 + storage().addressing.address_size; }
  // The `size` bytes after the prefix.
  Cursor Block(uint64_t address, std::string_view signature, uint64_t size) const;
  std::optional<StoredChunk> EntryAt(Cursor entries, uint64_t entry_size, uint64_t index) const;
  std::optional<StoredChunk> PagedEntry(uint64_t first_page, const Entries& entries, uint64_t index) const;
};

// For datasets without an unlimited axis.
class FixedArrayIndex final : public EntryArrayIndex {
 public:
  using EntryArrayIndex::EntryArrayIndex;

 private:
  std::optional<StoredChunk> Search(const Shape& origin) const override;
};

// For datasets with one unlimited axis.
class ExtensibleArrayIndex final : public EntryArrayIndex {
 public:
  using EntryArrayIndex::EntryArrayIndex;

 private:
  struct Header;

  std::optional<StoredChunk> Search(const Shape& origin) const override;
  Header ReadHeader() const;
  std::optional<StoredChunk> SearchLevels(const Header& header, Cursor addresses, uint64_t index) const;
};

}  // namespace beacon::hdf5
