#pragma once

#include <memory>
#include <optional>

#include "array/packs.h"
#include "formats/container.h"
#include "formats/rkyv.h"

namespace beacon::atlas {

// A file of the array format, with footer 5 or 6: the arrays of one name, each entered under its dataset's.
class Layer {
 public:
  // Errors leave the path to the caller.
  Layer(std::shared_ptr<const File> file, ByteRange range);

  size_t size() const { return entries_.size(); }
  Rkyv RecordOf(size_t entry) const { return entries_[entry]; }
  bool has_own_statistics() const { return version_ == kLaterVersion; }
  const Packs& packs() const { return *packs_; }

  size_t value_count() const { return values_.size(); }
  size_t key_count() const { return strings_.size(); }
  std::string_view Key(size_t key) const { return strings_[key].Text(); }
  Attribute AttributeOf(size_t key, size_t value) const;
  // Equal only for values that give columns of one type.
  uint64_t KindOf(size_t value) const;

 private:
  friend class Entry;

  static constexpr uint32_t kLaterVersion = 6;

  std::string_view TextOf(const Rkyv& value, uint64_t offset) const;

  Buffer footer_;
  uint32_t version_;
  Rkyv root_;
  Rkyv::List entries_;
  Rkyv::List strings_;
  Rkyv::List values_;
  std::shared_ptr<const Packs> packs_;
};

// What one layer says of one dataset's array.
class Entry {
 public:
  static constexpr uint64_t kChunkBytes = 32;

  struct AttributeNumbers {
    uint64_t key;
    uint64_t value;

    bool operator==(const AttributeNumbers&) const = default;
  };

  Entry(const Layer& layer, size_t number) : layer_(&layer), record_(layer.RecordOf(number)) {}

  const Layer& layer() const { return *layer_; }
  std::string_view dataset() const { return record_.Text(); }
  bool is_deleted() const { return !layer_->has_own_statistics() && record_.Tag(136) != 0; }

  uint8_t type_tag() const { return record_.Tag(16); }
  // Empty for bytes and lists.
  std::optional<ElementType> type() const;
  bool is_time() const { return type_tag() == 15; }
  Shape shape() const { return NumbersOf(record_.Vec(40, sizeof(uint32_t))); }
  Rkyv::List dimensions() const { return record_.Vec(56, 16); }
  Shape chunk_shape() const { return NumbersOf(record_.Vec(72, sizeof(uint32_t))); }
  Rkyv::List chunks() const { return record_.Vec(88, kChunkBytes); }
  // The bytes of one element, or the text.
  std::optional<std::string> fill() const;

  size_t attribute_count() const { return AttributeList().size(); }
  AttributeNumbers AttributeAt(size_t index) const;

  std::optional<Rkyv> statistics() const { return layer_->has_own_statistics() ? record_.Option(152) : std::nullopt; }
  // From a record of statistics, here or in a file beside the layers.
  std::optional<StoredRange> RangeIn(const Rkyv& statistics) const;

  static Shape NumbersOf(const Rkyv::List& list);

 private:
  size_t IndexWidth() const;
  Rkyv::List AttributeList() const;

  const Layer* layer_;
  Rkyv record_;
};

// The block before a trailer of its length and `magic`, at the end of `range`.
Buffer ReadFooter(const File& file, ByteRange range, std::string_view magic);

}  // namespace beacon::atlas
