#include "formats/bbf/bbf.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <unordered_map>

#include "array/block_cache.h"
#include "array/codecs/byte_reader.h"
#include "common/checked.h"
#include "common/text.h"
#include "formats/bbf/entry_array.h"

namespace beacon::bbf {
namespace {

using Locators = std::map<std::string, ByteRange, std::less<>>;

Buffer ReadFooter(const File& file) {
  std::array<uint8_t, 12> trailer{};
  if (file.size() >= trailer.size()) file.Read(file.size() - trailer.size(), trailer);
  if (!AsText(trailer).ends_with("BBF1")) throw Error("it is not a BBF file, or is cut short");
  const uint64_t size = LoadLittleEndian(std::span(trailer).first(8));
  if (size > file.size() - trailer.size()) throw Error("it is damaged: its footer is too long");
  return ReadBlob(file, {file.size() - trailer.size() - size, size});
}

Locators LocatorsIn(const Rkyv& record, uint64_t offset) {
  const Rkyv::List items = record.OrderedMap(offset, 32);
  Locators locators;
  for (size_t i = 0; i < items.size(); ++i) locators.emplace(items[i].Text(), LocatorAt(items[i], 16));
  return locators;
}

std::optional<ByteRange> Find(const Locators& locators, std::string_view name) {
  const auto found = locators.find(name);
  return found != locators.end() ? std::optional(found->second) : std::nullopt;
}

Locators ReadIndex(const File& file, const Rkyv& footer, uint64_t entries) {
  const std::optional<ByteRange> place = Find(LocatorsIn(footer, 80), "pruning_index");
  if (!place) return {};
  const Buffer bytes = ReadBlob(file, *place);
  const Rkyv index = Rkyv::Root(bytes.bytes(), 48);
  return index.Tag() == 0 && index.Get<uint64_t>(8) == entries ? LocatorsIn(index, 16) : Locators();
}

class Entries final : public Container {
 public:
  explicit Entries(const ContainerRequest& request) : contents_(std::make_shared<Contents>()) {
    const std::shared_ptr<const File> file = request.store.Open(request.file);
    stored_bytes = file->size();
    footer_ = ReadFooter(*file);
    const Rkyv footer = Rkyv::Root(footer_.bytes(), 144);
    const Rkyv::List entries = footer.Vec(128, 32);
    const Bytes are_deleted = footer.Vec(112, 1).bytes();
    for (size_t i = 0; i < entries.size(); ++i) {
      contents_->entries.emplace_back();
      if (i >= are_deleted.size() || are_deleted[i] == 0) members_.push_back({i, entries[i].Text()});
    }
    const Locators groups = LocatorsIn(footer, 48);
    const Locators statistics = ReadIndex(*file, footer, entries.size());
    std::vector<ByteRange> wanted;
    for (const auto& [name, range] : statistics) wanted.push_back(range);
    file->Prefetch(wanted);
    const Rkyv::List types = footer.OrderedMap(16, 24);
    for (size_t i = 0; i < types.size(); ++i) {
      const std::string_view name = types[i].Text();
      const Type type(types[i].Tag(16));
      if (type.is_binary()) {
        omissions_.push_back({ToValidUtf8(name), "it holds bytes, whose lengths the format does not keep"});
      } else {
        contents_->columns.emplace_back(file, ToValidUtf8(name), type,
                                        Column::Places{Find(groups, name), Find(statistics, name)}, entries.size());
      }
    }
    Measure(request.parallel);
    NumberLayouts();
  }

  size_t size() const override { return members_.size(); }
  std::string_view NameOf(size_t member) const override { return members_[member].name; }
  size_t LayoutOf(size_t member) const override { return members_[member].layout; }

  Dataset Open(size_t member) const override {
    Dataset dataset{.omissions = omissions_};
    for (const Column& column : contents_->columns) {
      Variable variable = column.type().Describe(column.name());
      variable.array = ArrayOf(member, dataset.variables.size());
      variable.dimensions.assign(variable.array->shape().size(), "_row");
      dataset.variables.push_back(std::move(variable));
    }
    return dataset;
  }

  Shape ShapeOf(size_t member, size_t variable) const override {
    const uint64_t entry = members_[member].entry;
    return are_scalars_[variable][entry] ? Shape() : Shape{contents_->entries[entry].rows};
  }

  std::shared_ptr<const Array> ArrayOf(size_t member, size_t variable) const override {
    return EntryArrayOf(contents_, members_[member].entry, variable, ShapeOf(member, variable));
  }

  std::optional<StoredRange> RangeOf(size_t member, size_t variable) const override {
    return contents_->columns[variable].RangeOf(members_[member].entry);
  }

 private:
  struct Member {
    uint64_t entry;
    std::string_view name;
    size_t layout = 0;
  };

  // As in other formats, text has a say in the number of rows only where there are no arrays of numbers.
  void Measure(const ParallelFor& parallel) {
    const std::deque<Column>& columns = contents_->columns;
    const auto rank = [&](uint32_t column, uint64_t size) {
      return std::tuple(!columns[column].type().is_text(), size, Entry::kNone - column);
    };
    are_scalars_.resize(columns.size());
    std::vector<std::vector<uint64_t>> empty_entries(columns.size());
    std::mutex mutex;
    parallel(columns.size(), [&](size_t column) {
      const std::vector<uint64_t> sizes = WithErrorContext([&] { return std::format("'{}'", columns[column].name()); },
                                                           [&] { return columns[column].Sizes(); });
      const std::scoped_lock lock(mutex);
      are_scalars_[column].assign(sizes.size(), true);
      for (uint64_t i = 0; i < sizes.size(); ++i) {
        if (sizes[i] == 1) continue;
        are_scalars_[column][i] = false;
        Entry& entry = contents_->entries[i];
        if (sizes[i] == 0) {
          empty_entries[column].push_back(i);
        } else if (entry.largest == Entry::kNone || rank(column, sizes[i]) > rank(entry.largest, entry.rows)) {
          entry.largest = column;
          entry.rows = sizes[i];
        }
      }
    });
    for (size_t column = 0; column < columns.size(); ++column) FindEmptyGrids(columns[column], empty_entries[column]);
  }

  // An empty array leaves an entry no rows if it has all the entry's dimensions. Any other is read as NULL.
  void FindEmptyGrids(const Column& column, std::span<const uint64_t> entries) {
    BlockCache cache(0);
    ReadContext context(&cache);
    for (const uint64_t entry : entries) {
      uint64_t cells = 1;
      for (const Item::Axis& axis : column.ItemOf(entry, context).axes)
        cells = CheckedMultiply(cells, std::max<uint64_t>(axis.length, 1));
      uint64_t& rows = contents_->entries[entry].rows;
      if (cells == rows && (rows == 1 || !column.type().is_text())) rows = 0;
    }
  }

  void NumberLayouts() {
    std::unordered_map<std::vector<bool>, size_t> numbers;
    std::vector<bool> key(are_scalars_.size());
    for (Member& member : members_) {
      for (size_t column = 0; column < key.size(); ++column) key[column] = are_scalars_[column][member.entry];
      member.layout = numbers.try_emplace(key, numbers.size()).first->second;
    }
  }

  Buffer footer_;
  std::shared_ptr<Contents> contents_;
  std::vector<Omission> omissions_;
  std::vector<Member> members_;
  std::vector<std::vector<bool>> are_scalars_;  // By column, then by entry.
};

}  // namespace

std::unique_ptr<Container> Open(const ContainerRequest& request) { return std::make_unique<Entries>(request); }

}  // namespace beacon::bbf
