#include "scan/index/value_range.h"

#include <algorithm>
#include <cmath>

#include "array/read_selection.h"
#include "cf/decode.h"
#include "common/checked.h"
#include "common/text.h"
#include "scan/reduce/loops.h"
#include "scan/row_mask.h"
#include "scan/tiler.h"

namespace beacon {
namespace {

constexpr size_t kMaxTextBytes = 128;
constexpr uint64_t kSmallCells = 16 << 10;
constexpr uint64_t kMaxRangedChunks = 64 << 10;

ValueRange RangeOfText(std::string_view text) {
  // Bytes that are not UTF-8 would sort otherwise once they are replaced.
  if (text.size() > kMaxTextBytes || !IsValidUtf8(text)) return {};
  return {.is_known = true, .has_values = true, .min_text = std::string(text), .max_text = std::string(text)};
}

ValueRange RangeOfTexts(const Encoding& encoding, const uint8_t* stored, uint64_t count) {
  ValueRange range{.is_known = true};
  std::optional<std::string_view> previous;
  for (uint64_t i = 0; i < count && range.is_known; ++i) {
    const std::optional<std::string_view> text = DecodeText(encoding, stored + (i * encoding.element_size));
    if (!text || text != previous) range.Widen(text ? RangeOfText(*text) : ValueRange::OnlyNulls());
    previous = text;
  }
  return range;
}

// Decoding keeps the order of stored numbers or reverses it, so the extremes are found before it.
template <typename T>
ValueRange RangeOfNumber(const Encoding& encoding, T element) {
  ValueRange range{
      .is_known = true, .has_values = true, .type = encoding.type, .min = static_cast<long double>(element)};
  const auto decoded = [&]<typename Value>(Value value) {
    DecodeNumbers(encoding, reinterpret_cast<const uint8_t*>(&element), 1, nullptr, reinterpret_cast<uint8_t*>(&value));
    return value;
  };
  if (encoding.type == ValueType::kModelTime) {
    range.min = 0;
    range.min_text = range.max_text = encoding.time->ModelText(decoded(int64_t{}));
  } else if (encoding.time) {
    range.min = decoded(int64_t{});
  } else if (encoding.packing) {
    range.min = decoded(double{});
  }
  range.max = range.min;
  range.is_known = !std::isnan(range.min);
  return range;
}

// NaN for both if a float is NaN.
template <typename T>
std::pair<T, T> Extremes(const T* elements, const uint8_t* present, size_t count) {
  if constexpr (std::is_integral_v<T>) {
    return loops::Extremes(elements, present, count);
  } else {
    return Vectorized([=] {
      constexpr T kInfinity = std::numeric_limits<T>::infinity();
      T low = kInfinity;
      T high = -kInfinity;
      int has_nan = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(| : has_nan)
      for (size_t i = 0; i < count; ++i) {
        const T value = elements[i];
        const T for_low = present[i] != 0 ? value : kInfinity;
        const T for_high = present[i] != 0 ? value : -kInfinity;
        low = for_low < low ? for_low : low;
        high = for_high > high ? for_high : high;
        has_nan |= std::isnan(for_low) ? 1 : 0;
      }
      constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
      return has_nan != 0 ? std::pair(kNan, kNan) : std::pair(low, high);
    });
  }
}

template <typename T>
ValueRange RangeOfNumbers(const Encoding& encoding, const T* elements, uint64_t count) {
  ValueRange range{.is_known = true, .type = encoding.type};
  RowMask mask;
  for (uint64_t first = 0; first < count && range.is_known; first += kBatchRows) {
    const size_t size = std::min<uint64_t>(kBatchRows, count - first);
    std::array<uint64_t, kBatchRows / 64> validity;
    const bool has_nulls =
        FindMissing(encoding, reinterpret_cast<const uint8_t*>(elements + first), size, validity.data());
    if (has_nulls) MaskOfBits(validity.data(), size, mask);
    range.has_nulls |= has_nulls;
    if (has_nulls && !AnyRow(mask.data(), size)) continue;
    const auto [low, high] = Extremes(elements + first, has_nulls ? mask.data() : AllRows(), size);
    range.Widen(RangeOfNumber(encoding, low));
    range.Widen(RangeOfNumber(encoding, high));
  }
  return range;
}

void PutNumber(ValueType type, long double number, std::string& out) {
  if (type == ValueType::kFloat32 || type == ValueType::kFloat64) {
    Put(static_cast<double>(number), out);
  } else if (type == ValueType::kUInt64) {
    Put(static_cast<uint64_t>(number), out);
  } else {
    Put(static_cast<int64_t>(number), out);
  }
}

long double GetNumber(ValueType type, RecordReader& reader) {
  if (type == ValueType::kFloat32 || type == ValueType::kFloat64) return reader.Get<double>();
  if (type == ValueType::kUInt64) return reader.Get<uint64_t>();
  return reader.Get<int64_t>();
}

enum Flag : uint8_t { kKnown = 32, kHasValues = 64, kHasNulls = 128 };

void PutRange(const ValueRange& range, std::string& out) {
  const unsigned flags = kKnown | (range.has_values ? kHasValues : 0) | (range.has_nulls ? kHasNulls : 0);
  Put<uint8_t>(range.is_known ? flags | static_cast<unsigned>(range.type) : 0, out);
  if (!range.is_known || !range.has_values) return;
  if (range.is_text()) {
    PutText(range.min_text, out);
    PutText(range.max_text, out);
  } else {
    PutNumber(range.type, range.min, out);
    PutNumber(range.type, range.max, out);
  }
}

ValueRange GetRange(RecordReader& reader) {
  const auto flags = reader.Get<uint8_t>();
  ValueRange range{(flags & kKnown) != 0, (flags & kHasValues) != 0, (flags & kHasNulls) != 0,
                   static_cast<ValueType>(flags % kKnown)};
  if (range.has_values && range.is_text()) {
    range.min_text = reader.GetText();
    range.max_text = reader.GetText();
  } else if (range.has_values) {
    range.min = GetNumber(range.type, reader);
    range.max = GetNumber(range.type, reader);
  }
  return range;
}

}  // namespace

void ValueRange::Widen(const ValueRange& other) {
  is_known &= other.is_known;
  has_nulls |= other.has_nulls;
  if (!other.has_values) return;
  if (!has_values || other.min < min) min = other.min;
  if (!has_values || other.max > max) max = other.max;
  if (!has_values || other.min_text < min_text) min_text = other.min_text;
  if (!has_values || other.max_text > max_text) max_text = other.max_text;
  has_values = true;
  type = other.type;
}

ValueRange RangeOfStored(const Encoding& encoding, const StoredRange& stored) {
  // Without decoding, the markers are values, and outside the bounds.
  if (stored.has_markers && encoding.missing.empty() && !encoding.nan_is_missing) return {};
  ValueRange range{.is_known = true,
                   .has_nulls = stored.has_markers || encoding.valid_min || encoding.valid_max,
                   .type = encoding.type};
  if (!stored.has_values) return range;
  if (encoding.type == ValueType::kText) {
    range.Widen(RangeOfText(stored.min_text));
    range.Widen(RangeOfText(stored.max_text));
    for (const std::string& text : encoding.missing)
      range.has_nulls |= text >= stored.min_text && text <= stored.max_text;
    return range;
  }
  VisitNumber(encoding.stored, [&]<typename T>(T missing) {
    range.is_known = Fits<T>(stored.min) && Fits<T>(stored.max) && stored.min <= stored.max;
    if (!range.is_known) return;
    range.Widen(RangeOfNumber(encoding, static_cast<T>(stored.min)));
    range.Widen(RangeOfNumber(encoding, static_cast<T>(stored.max)));
    for (const std::string& element : encoding.missing) {
      std::memcpy(&missing, element.data(), sizeof(missing));
      range.has_nulls |= missing >= stored.min && missing <= stored.max;
    }
  });
  return range;
}

ValueRange RangeOfElements(const Encoding& encoding, const uint8_t* stored, uint64_t count) {
  if (encoding.type == ValueType::kText) return RangeOfTexts(encoding, stored, count);
  try {
    return VisitNumber(encoding.stored, [&]<typename T>(T) {
      return RangeOfNumbers(encoding, reinterpret_cast<const T*>(stored), count);
    });
  } catch (const Error&) {
    return {};  // A time out of range, which fails only the queries that need it.
  }
}

ValueRange RangeOfAttribute(const Attribute* attribute) {
  if (attribute == nullptr || attribute->count() == 0) return ValueRange::OnlyNulls();
  if (attribute->count() > 1) return {};
  if (attribute->type == ElementType::kText) return RangeOfText(attribute->texts[0]);
  return VisitNumber(attribute->type, [&]<typename T>(T) {
    return RangeOfNumber(Encoding::Plain(attribute->type), attribute->Number<T>(0));
  });
}

std::string ColumnRanges::Encode() const {
  std::string record;
  PutRange(whole, record);
  for (const ValueRange& chunk : chunks) PutRange(chunk, record);
  return record;
}

ColumnRanges ColumnRanges::Decode(std::string_view record) {
  ColumnRanges ranges;
  RecordReader reader(record);
  if (!reader.is_at_end()) ranges.whole = GetRange(reader);
  while (!reader.is_at_end()) ranges.chunks.push_back(GetRange(reader));
  return ranges;
}

ValueRange ColumnRanges::DecodeWhole(std::string_view record) {
  RecordReader reader(record);
  return reader.is_at_end() ? ValueRange{} : GetRange(reader);
}

void ColumnRanges::CombineChunks() {
  whole = {.is_known = true};
  for (const ValueRange& chunk : chunks) whole.Widen(chunk);
}

Shape RangedChunks(const Field& field) {
  if (!field.array || !field.array->is_chunked() || field.encoding.type == ValueType::kText) return {};
  const Array& array = *field.array;
  Shape counts(array.shape().size());
  std::ranges::transform(array.shape(), array.chunk_shape(), counts.begin(), CeilDivide);
  const uint64_t chunks = CellCount(counts);
  return CellCount(array.shape()) > kSmallCells && chunks <= kMaxRangedChunks ? counts : Shape{};
}

ColumnRanges ReadRanges(const Field& field, ReadContext& context, const std::function<void()>& check_cancelled) {
  if (!field.array) return {RangeOfAttribute(field.attribute)};
  const Array& array = *field.array;
  if (CellCount(array.shape()) == 0) return {};
  // Pieces are the chunks, or slabs; and hold whole strings.
  constexpr uint64_t kSlabBytes = 1 << 20;
  const size_t rank = array.shape().size();
  TileShape pieces{array.is_chunked() ? array.chunk_shape() : Shape(rank, 1), Shape(rank, 1)};
  uint64_t slab_bytes = array.element_size();
  for (size_t axis = rank; axis-- > 0;) {
    if (axis >= field.axes.size()) {
      pieces.unit[axis] = array.shape()[axis];
    } else if (!array.is_chunked()) {
      pieces.unit[axis] = std::clamp<uint64_t>(kSlabBytes / slab_bytes, 1, array.shape()[axis]);
    }
    slab_bytes = CheckedMultiply(slab_bytes, pieces.unit[axis]);
  }

  const bool keeps_chunks = !RangedChunks(field).empty();
  // The zeros that stand in for the absent rows only widen the range.
  ColumnRanges ranges{{.is_known = true, .has_nulls = field.ragged.rows_present != nullptr}};
  Tiler tiler(SelectAll(array.shape()), std::move(pieces));
  Block block;
  while (const std::optional<Selection> piece = tiler.Next()) {
    check_cancelled();
    const uint8_t* stored =
        ReadSelection(field.array, *piece, array.is_chunked() ? Sharing::kShared : Sharing::kExclusive, context, block);
    ValueRange range = RangeOfElements(field.encoding, stored,
                                       CellCount(ShapeOf(*piece)) * array.element_size() / field.encoding.element_size);
    ranges.whole.Widen(range);
    if (keeps_chunks) ranges.chunks.push_back(std::move(range));
  }
  return ranges;
}

}  // namespace beacon
