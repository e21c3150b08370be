#include "formats/atlas/layer.h"

#include <array>
#include <cmath>

#include "array/codecs/byte_reader.h"
#include "array/codecs/compressors.h"
#include "array/codecs/pipeline.h"
#include "common/checked.h"
#include "common/text.h"
#include "formats/zarr/attributes.h"

namespace beacon::atlas {
namespace {

using enum ElementType;

// By the tag of a type, and of an attribute's value. Lists of the same follow kBytesTag there.
constexpr std::array kTypes{kBool,   kInt8,   kInt16,  kInt32,   kInt64,   kUInt8,
                            kUInt16, kUInt32, kUInt64, kFloat32, kFloat64, kText};
constexpr size_t kTextTag = 11;
constexpr size_t kBytesTag = 12;
// What atlas-python puts before a value that it could store only as JSON.
constexpr std::string_view kJsonMark = "json:";

class Blocks final : public Packs {
 public:
  Blocks(std::shared_ptr<const File> file, std::vector<ByteRange> ranges, Rkyv::List records)
      : Packs(std::move(file), std::move(ranges)), records_(records) {}

 private:
  void Unpack(size_t number, Bytes stored, Buffer& out) const override {
    const Rkyv record = records_[number];
    const std::string_view codec = record.Tag(32) != 0 ? record.Text(40) : "";
    if (!codec.empty() && codec != "zstd" && codec != "lz4")
      throw Error("the codec '{}' is not supported", ToValidUtf8(codec));
    const auto size = record.Get<uint64_t>(24);
    if (size > kMaxBytes) throw Error("a block has more than the limit of {} bytes", kMaxBytes);
    const auto decompress = codec == "zstd" ? DecodeZstd : DecodeSizedLz4;
    if ((codec.empty() ? CopyBytes : decompress)(stored, out.Reset(size)) != size)
      throw Error("it is damaged: a block is too short");
  }

  Rkyv::List records_;
};

// The version comes first in a root whose size depends on it. Where a root of version 6 would start, one of 5 has a
// pointer, which leads back and so is no small number.
uint32_t VersionOf(Bytes footer) {
  if (Rkyv::Root(footer, 72).Get<uint32_t>() == 6) return 6;
  const auto version = Rkyv::Root(footer, 96).Get<uint32_t>();
  if (version != 5) throw Error("its footer is damaged, or of another version than 5 and 6");
  return version;
}

std::string Hexadecimal(Bytes bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += std::format("{:02x}", byte);
  return text;
}

Attribute FromJson(Attribute text) try {
  const zarr::Json value = zarr::Json::Parse(std::string_view(text.texts[0]).substr(kJsonMark.size()));
  std::vector<Attribute> converted = zarr::ConvertAttributes({zarr::Json::Members{{text.name, value}}});
  return converted.empty() ? std::move(text) : std::move(converted[0]);
} catch (const Error&) {
  return text;
}

// A fill value or a bound: `tags` says which tag stands for a signed number, an unsigned one and a float.
std::optional<long double> NumberIn(const Rkyv& value, std::string_view tags) {
  const char kind = value.Tag() < tags.size() ? tags[value.Tag()] : '?';
  if (kind == 'b') return value.Tag(1) != 0 ? 1 : 0;
  if (kind == 'i') return value.Get<int64_t>(8);
  if (kind == 'u') return value.Get<uint64_t>(8);
  return kind == 'f' ? std::optional<long double>(value.Get<double>(8)) : std::nullopt;
}

}  // namespace

Buffer ReadFooter(const File& file, ByteRange range, std::string_view magic) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 31;
  std::array<uint8_t, 12> trailer{};
  file.CheckRange(range);
  const uint64_t end = range.offset + range.size - trailer.size();
  if (range.size >= trailer.size()) file.Read(end, trailer);
  const uint64_t size = LoadLittleEndian(std::span(trailer).first(8));
  if (!AsText(trailer).ends_with(magic) || size > range.size - trailer.size())
    throw Error("it is damaged or cut short: it does not end in a footer");
  if (size > kMostBytes) throw Error("its footer has more than the limit of {} bytes", kMostBytes);
  Buffer footer;
  file.Read(end - size, footer.Reset(size));
  file.Release();
  return footer;
}

Layer::Layer(std::shared_ptr<const File> file, ByteRange range)
    : footer_(ReadFooter(*file, range, "ARRF")),
      version_(VersionOf(footer_.bytes())),
      root_(Rkyv::Root(footer_.bytes(), has_own_statistics() ? 72 : 96)),
      entries_(has_own_statistics() ? root_.Vec(56, 256) : root_.Vec(24, 168)),
      strings_(root_.Vec(has_own_statistics() ? 24 : 40, 16)),
      values_(root_.Vec(has_own_statistics() ? 40 : 56, 24)) {
  const Rkyv::List blocks = root_.Vec(8, 56);
  std::vector<ByteRange> ranges(blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].Get<uint32_t>() != i) throw Error("it is damaged: its blocks are out of order");
    ranges[i] = {CheckedAdd(range.offset, blocks[i].Get<uint64_t>(8)), blocks[i].Get<uint64_t>(16)};
  }
  packs_ = std::make_shared<Blocks>(std::move(file), std::move(ranges), blocks);
}

std::string_view Layer::TextOf(const Rkyv& value, uint64_t offset) const {
  return has_own_statistics() ? strings_[value.Get<uint32_t>(offset / 2)].Text() : value.Text(offset);
}

Attribute Layer::AttributeOf(size_t key, size_t value) const {
  const Rkyv stored = values_[value];
  const bool is_list = stored.Tag() > kBytesTag;
  const size_t tag = stored.Tag() - (is_list ? kBytesTag + 1 : 0);
  if (tag > kBytesTag) throw Error("it is damaged: an attribute has no type");
  Attribute attribute{.name = ToValidUtf8(Key(key)), .type = kTypes[std::min(tag, kTextTag)]};
  if (tag < kTextTag) {
    const size_t size = ElementSize(attribute.type);
    attribute.numbers = AsText(is_list ? stored.Vec(8, size).bytes() : stored.Raw(size, size));
    return attribute;
  }
  const auto add = [&](const Rkyv& item, uint64_t offset) {
    attribute.texts.emplace_back(tag == kTextTag ? std::string(TextOf(item, offset))
                                                 : Hexadecimal(item.Vec(offset, 1).bytes()));
  };
  if (!is_list) {
    add(stored, 8);
    return attribute.texts[0].starts_with(kJsonMark) ? FromJson(std::move(attribute)) : attribute;
  }
  const Rkyv::List items = stored.Vec(8, tag == kTextTag && has_own_statistics() ? sizeof(uint32_t) : 16);
  for (size_t i = 0; i < items.size(); ++i) add(items[i], 0);
  return attribute;
}

uint64_t Layer::KindOf(size_t value) const {
  const Rkyv stored = values_[value];
  if (stored.Tag() == kTextTag && TextOf(stored, 8).starts_with(kJsonMark)) {
    const Attribute attribute = AttributeOf(0, value);
    return 0x200 + (2 * static_cast<uint64_t>(attribute.type)) + (attribute.count() > 1 ? 1 : 0);
  }
  return stored.Tag() + (stored.Tag() > kBytesTag && stored.Get<uint64_t>(16) > 1 ? 0x100 : 0);
}

Shape Entry::NumbersOf(const Rkyv::List& list) {
  if (list.size() > kMaxRank) throw Error("it has more than {} dimensions", kMaxRank);
  Shape numbers(list.size());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = list[i].Get<uint32_t>();
  return numbers;
}

std::optional<ElementType> Entry::type() const {
  if (is_time()) return kInt64;
  return type_tag() < kTypes.size() ? std::optional(kTypes[type_tag()]) : std::nullopt;
}

std::optional<std::string> Entry::fill() const {
  const std::optional<Rkyv> value = record_.Option(104);
  const std::optional<ElementType> own = type();
  if (!value || !own) return std::nullopt;
  if (*own == kText) return value->Tag() == 4 ? std::optional<std::string>(value->Text(8)) : std::nullopt;
  const std::optional<long double> number = NumberIn(*value, "biuf?i");
  return VisitNumber(*own, [&]<typename T>(T) {
    if (!number || !Fits<T>(*number)) throw Error("its fill value is not of its type");
    const auto element = static_cast<T>(*number);
    return std::string(reinterpret_cast<const char*>(&element), sizeof(element));
  });
}

size_t Entry::IndexWidth() const {
  return layer_->has_own_statistics() ? sizeof(uint32_t) : size_t{2} << std::min<int>(record_.Tag(144), 2);
}

Rkyv::List Entry::AttributeList() const {
  return record_.Vec(layer_->has_own_statistics() ? 136 : 152, 2 * IndexWidth());
}

Entry::AttributeNumbers Entry::AttributeAt(size_t index) const {
  const size_t width = IndexWidth();
  const Rkyv pair = AttributeList()[index];
  return {LoadLittleEndian(pair.Raw(0, width)), LoadLittleEndian(pair.Raw(width, width))};
}

std::optional<StoredRange> Entry::RangeIn(const Rkyv& statistics) const {
  const auto nulls = statistics.Get<uint64_t>(80);
  const auto cells = statistics.Get<uint64_t>(88);
  // Cells that were never written count as null, even where they read as zero.
  if (cells != CellCount(shape()) || (nulls > 0 && !fill())) return std::nullopt;
  StoredRange range{.has_values = nulls < cells, .has_markers = nulls > 0};
  if (!range.has_values) return range;
  const std::optional<Rkyv> min = statistics.Option(16);
  const std::optional<Rkyv> max = statistics.Option(48);
  if (!min || !max) return std::nullopt;
  if (type() == kText) {
    if (min->Tag() != 3 || max->Tag() != 3) return std::nullopt;
    range.min_text = AsText(min->Vec(8, 1).bytes());
    range.max_text = AsText(max->Vec(8, 1).bytes());
    return range;
  }
  range.min = NumberIn(*min, "iuf?i").value_or(NAN);
  range.max = NumberIn(*max, "iuf?i").value_or(NAN);
  return range;
}

}  // namespace beacon::atlas
