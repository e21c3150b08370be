#include "sql/arrays/tile_columns.h"

#include <algorithm>

#include "cf/decode.h"
#include "scan/index/record.h"

namespace beacon {
namespace {

void AppendValues(duckdb::Vector& column, size_t count, std::string& out) {
  const duckdb::PhysicalType type = column.GetType().InternalType();
  duckdb::Vector flat(column);
  flat.Flatten(count);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(flat);
  out += validity.GetData() != nullptr ? '?' : '!';
  if (validity.GetData() != nullptr) out.append(reinterpret_cast<const char*>(validity.GetData()), (count + 7) / 8);
  if (duckdb::TypeIsConstantSize(type)) {
    out.append(reinterpret_cast<const char*>(flat.GetData()), count * duckdb::GetTypeIdSize(type));
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    if (!validity.RowIsValid(i)) continue;
    const bool is_text = type == duckdb::PhysicalType::VARCHAR;
    PutText(
        is_text ? duckdb::FlatVector::GetData<duckdb::string_t>(flat)[i].GetString() : flat.GetValue(i).ToSQLString(),
        out);
  }
}

}  // namespace

void TileColumns::AppendSignature(const Tile& tile, const std::vector<size_t>& slots, std::string& out) {
  for (const size_t slot : slots) {
    const std::vector<size_t> axes = tile.file->AxesOf({slot});
    Put(axes.size(), out);
    for (const size_t axis : axes) Put(axis, out);
    for (StartTile(tile.OnAxes(axes)); NextBatch();) AppendValues(Column(slot), size(), out);
  }
}

TileColumns::Slot::Slot(size_t slot, const SlotSpec& spec)
    : reader(slot, spec.type),
      computed(spec.values ? spec.values->NewReader(spec.index) : nullptr),
      cache(duckdb::Allocator::DefaultAllocator(), spec.type),
      vector(cache) {}

void TileColumns::StartTile(Tile tile) {
  tile_ = std::move(tile);
  ++tile_serial_;
  first_row_ = 0;
  size_ = 0;
}

bool TileColumns::NextBatch() {
  first_row_ += size_;
  size_ = std::min<uint64_t>(kBatchRows, tile_.rows - first_row_);
  ++batch_serial_;
  return size_ != 0;
}

TileColumns::Slot& TileColumns::Loaded(size_t slot) {
  if (!slots_[slot]) slots_[slot] = std::make_unique<Slot>(slot, specs_[slot]);
  Slot& loaded = *slots_[slot];
  if (loaded.tile_serial == tile_serial_) return loaded;
  if (loaded.computed) {
    loaded.computed->StartTile(tile_);
  } else {
    loaded.reader.Load(tile_, reading_);
  }
  loaded.tile_serial = tile_serial_;
  return loaded;
}

duckdb::Vector& TileColumns::Column(size_t slot) {
  Slot& column = Loaded(slot);
  if (column.vector_serial != batch_serial_) {
    column.vector.ResetFromCache(column.cache);
    if (column.computed) {
      column.computed->Read(first_row_, size_, column.vector);
    } else {
      column.reader.Read(tile_, first_row_, size_, column.vector);
    }
    column.vector_serial = batch_serial_;
  }
  return column.vector;
}

const Numbers* TileColumns::Stored(size_t slot) {
  const Field& field = tile_.file->fields[slot];
  const Encoding& encoding = field.encoding;
  if (!field.array || field.ragged.rows_present || encoding.time || encoding.type == ValueType::kText) return nullptr;
  Slot& column = Loaded(slot);
  const TileElements& elements = column.reader.elements();
  if (!elements.broadcast().is_identity()) return nullptr;
  if (column.stored_serial != batch_serial_) {
    column.stored_serial = batch_serial_;
    column.stored = {.type = encoding.stored,
                     .data = elements.data() + (first_row_ * encoding.element_size),
                     .packing = encoding.packing ? &*encoding.packing : nullptr};
    std::array<uint64_t, kBatchRows / 64> validity;
    if (FindMissing(encoding, column.stored.data, size_, validity.data())) {
      if (!column.present) column.present = std::make_unique<RowMask>();
      MaskOfBits(validity.data(), size_, *column.present);
      column.stored.present = column.present->data();
    }
  }
  return &column.stored;
}

}  // namespace beacon
