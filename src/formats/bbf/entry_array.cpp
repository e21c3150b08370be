#include "formats/bbf/entry_array.h"

#include <algorithm>

#include "array/padded_array.h"
#include "array/selection.h"
#include "common/text.h"

namespace beacon::bbf {
namespace {

std::string Describe(const Item& item) {
  std::vector<std::string> axes;
  axes.reserve(item.axes.size());
  for (const Item::Axis& axis : item.axes) axes.push_back(std::format("{} = {}", ToValidUtf8(axis.name), axis.length));
  return std::format("({})", Join(axes, ", "));
}

class EntryArray final : public Array {
 public:
  EntryArray(std::shared_ptr<const Contents> contents, uint64_t entry, uint32_t column, Shape shape)
      : Array(std::move(shape), ElementSize(contents->columns[column].type().held())),
        contents_(std::move(contents)),
        entry_(entry),
        column_(column) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    const Column& column = contents_->columns[column_];
    const Item item = column.ItemOf(entry_, context);
    ++context.counts.chunks;
    out.owners.clear();
    if (shape().empty() != (item.size() == 1)) throw Error("it is damaged: its size is not that in the index");
    if (!item.values || item.size() == 0) {
      FillBlock(box.extent, element_size(), column.type().null_element(), out);
    } else if (shape().empty()) {
      item.values->Read(0, 1, column.type(), out);
    } else {
      ReadRows(item, *item.values, box.origin[0], box.extent[0], context, out);
    }
    out.shape = box.extent;
    if (column.type().is_text()) out.owners.push_back(item.group);
  }

  void Prefetch(std::span<const Box> /*boxes*/, ReadContext& /*context*/) const override {
    contents_->columns[column_].Prefetch(entry_);
  }

 private:
  void ReadRows(const Item& item, const Values& values, uint64_t first, uint64_t count, ReadContext& context,
                Block& out) const {
    const Entry& entry = contents_->entries[entry_];
    const Type type = contents_->columns[column_].type();
    const bool is_full = item.size() == entry.rows;
    if (entry.largest == Entry::kNone) throw Error("it is damaged: its size is not that in the index");
    uint32_t unset = Entry::kNone;
    entry.pattern.compare_exchange_strong(unset, is_full ? column_ : entry.largest);
    if (entry.pattern == column_ && is_full) {
      values.Read(first, count, type, out);
      return;
    }
    const Column& other = contents_->columns.at(entry.pattern);
    const Item pattern = other.ItemOf(entry_, context);
    if (pattern.size() != entry.rows)
      throw Error("it is damaged: the size of '{}' is not that in the index", other.name());
    const Shape strides = StridesAlong(pattern, item);
    if (strides.empty())
      throw Error("its dimensions {} do not fit those of '{}', {}", Describe(item), other.name(), Describe(pattern));
    if (is_full) {
      values.Read(first, count, type, out);
      return;
    }
    Block own;
    values.Read(0, item.size(), type, own);
    Spread(own.elements.data(), pattern, strides, first, out.elements.Reset(count * element_size()));
    out.owners = std::move(own.owners);
  }

  // The distance in `item` between neighbours on each axis of `pattern`. Empty unless its axes are some of those, in
  // order.
  static Shape StridesAlong(const Item& pattern, const Item& item) {
    Shape strides(pattern.axes.size());
    size_t left = item.axes.size();
    uint64_t stride = 1;
    for (size_t axis = strides.size(); axis > 0 && left > 0; --axis) {
      if (pattern.axes[axis - 1] != item.axes[left - 1]) continue;
      strides[axis - 1] = stride;
      stride *= item.axes[left - 1].length;
      --left;
    }
    return left == 0 ? strides : Shape();
  }

  void Spread(const uint8_t* own, const Item& pattern, const Shape& strides, uint64_t first, MutableBytes out) const {
    const size_t size = element_size();
    const uint64_t run = pattern.axes.back().length;
    for (uint64_t row = first; !out.empty();) {
      uint64_t cell = 0;
      for (uint64_t axis = strides.size(), rest = row; axis > 0; --axis) {
        cell += rest % pattern.axes[axis - 1].length * strides[axis - 1];
        rest /= pattern.axes[axis - 1].length;
      }
      const uint64_t count = std::min(run - (row % run), out.size() / size);
      for (uint64_t i = 0; i < count; ++i)
        std::memcpy(&out[i * size], own + ((cell + (i * strides.back())) * size), size);
      out = out.subspan(count * size);
      row += count;
    }
  }

  std::shared_ptr<const Contents> contents_;
  uint64_t entry_;
  uint32_t column_;
};

}  // namespace

std::shared_ptr<const Array> EntryArrayOf(std::shared_ptr<const Contents> contents, uint64_t entry, uint32_t column,
                                          Shape shape) {
  return std::make_shared<EntryArray>(std::move(contents), entry, column, std::move(shape));
}

}  // namespace beacon::bbf
