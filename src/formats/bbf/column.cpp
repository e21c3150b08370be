#include "formats/bbf/column.h"

#include <algorithm>

#include "array/block_cache.h"
#include "array/codecs/compressors.h"
#include "common/checked.h"

namespace beacon::bbf {
namespace {

constexpr uint64_t kStatisticsBytes = 296;

void Unwrap(Bytes blob, Buffer& out) {
  const Rkyv envelope = Rkyv::Root(blob, 64);
  if (envelope.Tag() == 1) {
    out = Buffer(envelope.Vec(8, 1).bytes());
    return;
  }
  const auto size = envelope.Get<uint64_t>(40);
  if (envelope.Tag() != 0 || envelope.Tag(8) > 2) throw Error("it is damaged: a block has an unknown codec");
  if (size > Packs::kMaxBytes) throw Error("a block has more than the limit of {} bytes", Packs::kMaxBytes);
  if ((envelope.Tag(8) == 0 ? DecodeZstd : DecodeLz4Block)(envelope.Vec(48, 1).bytes(), out.Reset(size)) != size)
    throw Error("it is damaged: a block is too short");
}

class GroupPacks final : public Packs {
 public:
  using Packs::Packs;

 private:
  void Unpack(size_t /*number*/, Bytes stored, Buffer& out) const override { Unwrap(stored, out); }
};

// In a column of text, the bounds of an entry of numbers are those of the numbers, and are spelled otherwise.
bool MayBeOfNumbers(std::string_view bound, uint64_t size) {
  const bool is_whole = bound.find_first_not_of("-0123456789") == std::string_view::npos;
  return !bound.empty() && bound.find_first_not_of("+-.0123456789eNainf") == std::string_view::npos &&
         (size > 1 || !is_whole);
}

}  // namespace

Buffer ReadBlob(const File& file, ByteRange locator) {
  file.CheckRange(locator);
  Buffer blob;
  file.Read(locator.offset, blob.Reset(locator.size));
  file.Release();
  Buffer plain;
  Unwrap(blob.bytes(), plain);
  return plain;
}

const Column::Groups& Column::groups() const {
  return groups_.Get([&] {
    Groups groups;
    if (!places_.groups) return groups;
    const Buffer bytes = ReadBlob(*file_, *places_.groups);
    const Rkyv::List list = Rkyv::Root(bytes.bytes(), 24).Vec(0, 32);
    std::vector<ByteRange> ranges;
    for (size_t i = 0; i < list.size(); ++i) {
      const std::pair entries(list[i].Get<uint64_t>(0), list[i].Get<uint64_t>(8));
      if (entries.first > entries.second || (i > 0 && entries.first <= groups.entries.back().second))
        throw Error("it is damaged: its groups are out of order");
      groups.entries.push_back(entries);
      ranges.push_back(LocatorAt(list[i], 16));
    }
    groups.packs = std::make_shared<GroupPacks>(file_, std::move(ranges));
    return groups;
  });
}

std::optional<size_t> Column::GroupOf(uint64_t entry) const {
  const auto& entries = groups().entries;
  const auto found = std::ranges::partition_point(entries, [&](const auto& own) { return own.second < entry; });
  return found != entries.end() && found->first <= entry ? std::optional<size_t>(found - entries.begin())
                                                         : std::nullopt;
}

void Column::Prefetch(uint64_t entry) const {
  if (const std::optional<size_t> group = GroupOf(entry)) groups().packs->PrefetchPack(*group);
}

Item Column::ItemOf(uint64_t entry, ReadContext& context) const {
  const std::optional<size_t> number = GroupOf(entry);
  if (!number) return {};
  const Groups& all = groups();
  Item item{all.packs->Get(*number, context)};
  const Rkyv group = Rkyv::Root(item.group->elements.bytes(), 32);
  const uint64_t place = entry - all.entries[*number].first;
  const std::optional<Rkyv> array = group.Vec(0, 8 + Values::kRecordBytes)[place].Option();
  if (!array) return item;
  const uint64_t size = item.values.emplace(*array).size();
  const std::optional<Rkyv> shape = group.Vec(16, 32)[place].Option();
  uint64_t cells = 1;
  if (shape && shape->Tag() != 0) {
    const Rkyv::List axes = shape->Vec(8, 24);
    if (axes.size() > kMaxRank) throw Error("it has more than {} dimensions", kMaxRank);
    for (size_t i = 0; i < axes.size(); ++i) {
      const auto length = axes[i].Get<uint64_t>(16);
      if (length != 1) item.axes.push_back({axes[i].Text(), length});
      cells = CheckedMultiply(cells, length);
    }
  }
  if (cells != size) throw Error("it is damaged: it has {} values, but a shape of {}", size, cells);
  return item;
}

std::vector<uint64_t> Column::Sizes() const {
  if (places_.statistics) {
    const Buffer bytes = ReadBlob(*file_, *places_.statistics);
    Block sizes;
    Values(Rkyv::Root(bytes.bytes(), kStatisticsBytes).At(Values::kRecordBytes))
        .Read(0, entries_, Type::OfCounts(), sizes);
    const std::span<const uint64_t> all(sizes.elements.as<uint64_t>(), entries_);
    if (std::ranges::count(all, UINT64_MAX) == 0) return {all.begin(), all.end()};
  }
  BlockCache cache(0);
  ReadContext context(&cache);
  std::vector<uint64_t> sizes(entries_);
  for (uint64_t entry = 0; entry < entries_; ++entry) sizes[entry] = ItemOf(entry, context).size();
  return sizes;
}

std::optional<StoredRange> Column::RangeOf(uint64_t entry) const {
  if (!places_.statistics) return std::nullopt;
  const Statistics& all = statistics_.Get([&] {
    Statistics read{ReadBlob(*file_, *places_.statistics)};
    const auto array = [&](uint64_t number) {
      return Values(Rkyv::Root(read.bytes.bytes(), kStatisticsBytes).At(number * Values::kRecordBytes));
    };
    array(0).Read(0, entries_, Type::OfCounts(), read.nulls);
    array(1).Read(0, entries_, Type::OfCounts(), read.sizes);
    read.has_bounds = array(2).type().is_text() == type_.is_text() && array(3).type().is_text() == type_.is_text();
    if (!read.has_bounds) return read;
    array(2).Read(0, entries_, type_, read.minima);
    array(3).Read(0, entries_, type_, read.maxima);
    return read;
  });
  const uint64_t nulls = all.nulls.elements.as<uint64_t>()[entry];
  const uint64_t size = all.sizes.elements.as<uint64_t>()[entry];
  if (nulls == UINT64_MAX || size == UINT64_MAX) return std::nullopt;
  if (nulls >= size) return StoredRange{.has_markers = true};
  const std::string_view null = type_.null_element();
  const auto is_null = [&](const Block& bounds) {
    return AsText(bounds.elements.bytes()).substr(entry * null.size(), null.size()) == null;
  };
  if (!all.has_bounds || is_null(all.minima) || is_null(all.maxima)) return std::nullopt;
  StoredRange range{.has_values = true, .has_markers = nulls > 0};
  if (type_.is_text()) {
    range.min_text = all.minima.elements.as<std::string_view>()[entry];
    range.max_text = all.maxima.elements.as<std::string_view>()[entry];
    return MayBeOfNumbers(range.min_text, size) || MayBeOfNumbers(range.max_text, size) ? std::nullopt
                                                                                        : std::optional(range);
  }
  VisitNumber(type_.held(), [&]<typename T>(T) {
    range.min = all.minima.elements.as<T>()[entry];
    range.max = all.maxima.elements.as<T>()[entry];
  });
  return range;
}

}  // namespace beacon::bbf
