#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/packs.h"
#include "common/once.h"
#include "formats/bbf/values.h"
#include "formats/container.h"

namespace beacon::bbf {

// The plain bytes of the blob that a locator addresses.
Buffer ReadBlob(const File& file, ByteRange locator);

inline ByteRange LocatorAt(const Rkyv& record, uint64_t offset) {
  return {record.Get<uint64_t>(offset), record.Get<uint64_t>(offset + 8)};
}

// An entry's array in one column.
struct Item {
  struct Axis {
    std::string_view name;
    uint64_t length;

    bool operator==(const Axis&) const = default;
  };

  uint64_t size() const { return values ? values->size() : 1; }

  std::shared_ptr<const Block> group;  // What the rest points into.
  std::optional<Values> values;        // Empty for a scalar NULL.
  std::vector<Axis> axes;              // Without those of length 1.
};

// One column of a file. All is read when it is first wanted. Thread-safe.
class Column {
 public:
  struct Places {
    std::optional<ByteRange> groups;
    std::optional<ByteRange> statistics;
  };

  Column(std::shared_ptr<const File> file, std::string name, Type type, Places places, uint64_t entries)
      : file_(std::move(file)), name_(std::move(name)), type_(type), places_(places), entries_(entries) {}

  const std::string& name() const { return name_; }
  Type type() const { return type_; }

  Item ItemOf(uint64_t entry, ReadContext& context) const;
  void Prefetch(uint64_t entry) const;

  // The size of each entry's array. Without an index, that takes reading them all.
  std::vector<uint64_t> Sizes() const;
  std::optional<StoredRange> RangeOf(uint64_t entry) const;

 private:
  struct Groups {
    std::vector<std::pair<uint64_t, uint64_t>> entries;  // The first and the last of each.
    std::shared_ptr<const Packs> packs;
  };

  struct Statistics {
    Buffer bytes;
    Block nulls;
    Block sizes;
    Block minima;
    Block maxima;
    bool has_bounds = false;
  };

  const Groups& groups() const;
  std::optional<size_t> GroupOf(uint64_t entry) const;

  std::shared_ptr<const File> file_;
  std::string name_;
  Type type_;
  Places places_;
  uint64_t entries_;
  mutable Once<Groups> groups_;
  mutable Once<Statistics> statistics_;
};

}  // namespace beacon::bbf
