#include "formats/netcdf3/netcdf3.h"

#include <algorithm>
#include <array>
#include <limits>

#include "array/codecs/byte_reader.h"
#include "array/codecs/byte_swap.h"
#include "array/strided_array.h"
#include "common/checked.h"

// The file is big-endian, and every name and run of values is padded to 4 bytes:
//
//   "CDF" version | records | dimensions | attributes | variables | fixed-size data | record 0 | record 1 ...
//
// A record holds one index of the unlimited dimension for each variable that has it.
namespace beacon::netcdf3 {
namespace {

enum class ListTag : uint8_t { kDimensions = 10, kVariables = 11, kAttributes = 12 };

uint64_t Padded(uint64_t size) { return CheckedAdd(size, 3) / 4 * 4; }

struct Placement {
  Shape shape;  // The first extent of a record variable is not yet known.
  bool has_records = false;
  uint64_t bytes = 0;  // In one record, if it has records.
  uint64_t begin = 0;
};

class HeaderParser {
 public:
  explicit HeaderParser(MetadataReader& reader) : reader_(reader) {}

  Dataset Parse() && {
    const uint8_t version = Take(4)[3];
    if (version != 1 && version != 2 && version != 5) throw Error("classic netCDF has no version {}", version);
    count_width_ = version == 5 ? 8 : 4;
    offset_width_ = version == 1 ? 4 : 8;
    const uint64_t records = Count();
    for (uint64_t left = ListSize(ListTag::kDimensions); left > 0; --left) ParseDimension();
    dataset_.groups.push_back({.path = "", .attributes = ParseAttributes()});
    for (uint64_t left = ListSize(ListTag::kVariables); left > 0; --left) ParseVariable();
    AttachArrays(records);
    dataset_.is_netcdf = true;
    dataset_.files = {reader_.file()};
    return std::move(dataset_);
  }

 private:
  Bytes Take(uint64_t size) {
    const Bytes bytes = reader_.Read(position_, size);
    position_ += Padded(size);
    return bytes;
  }

  uint64_t Count() { return LoadBigEndian(Take(count_width_)); }

  std::string Name() {
    std::string name = CleanText(AsText(Take(Count())));
    if (name.empty()) throw Error("the header is damaged: a name is empty");
    return name;
  }

  ElementType Type() {
    using enum ElementType;
    constexpr std::array kTypes{kInt8,  kChar,   kInt16,  kInt32, kFloat32, kFloat64,
                                kUInt8, kUInt16, kUInt32, kInt64, kUInt64};
    const uint64_t code = LoadBigEndian(Take(4));
    if (code == 0 || code > kTypes.size()) throw Error("the header is damaged: there is no type {}", code);
    return kTypes[code - 1];
  }

  uint64_t ListSize(ListTag expected) {
    const uint64_t tag = LoadBigEndian(Take(4));
    const uint64_t size = Count();
    if (tag != static_cast<uint64_t>(expected) && (tag != 0 || size != 0)) {
      throw Error("the header is damaged: a list has the tag {}", tag);
    }
    return size;
  }

  void ParseDimension() {
    Dimension dimension{.name = Name(), .size = Count()};
    if (dimension.size == 0) {
      if (unlimited_) throw Error("the header is damaged: it has two unlimited dimensions");
      unlimited_ = dataset_.dimensions.size();
    }
    dataset_.dimensions.push_back(std::move(dimension));
  }

  std::vector<Attribute> ParseAttributes() {
    constexpr uint64_t kMostReserved = 64;
    const uint64_t count = ListSize(ListTag::kAttributes);
    std::vector<Attribute> attributes;
    attributes.reserve(std::min(count, kMostReserved));
    while (attributes.size() < count) {
      Attribute& attribute = attributes.emplace_back(Attribute{.name = Name()});
      const ElementType type = Type();
      const std::string_view values = AsText(Take(CheckedMultiply(Count(), ElementSize(type))));
      if (type == ElementType::kChar) {
        attribute.texts.push_back(CleanText(values));
      } else {
        attribute.type = type;
        attribute.numbers = values;
        SwapBytes({reinterpret_cast<uint8_t*>(attribute.numbers.data()), values.size()}, ElementSize(type));
      }
    }
    return attributes;
  }

  void ParseVariable() {
    Variable& variable = dataset_.variables.emplace_back(Variable{.name = Name()});
    Placement& placement = placements_.emplace_back();
    const uint64_t rank = Count();
    if (rank > kMaxRank) throw Error("'{}' has {} dimensions; the limit is {}", variable.name, rank, kMaxRank);
    for (uint64_t axis = 0; axis < rank; ++axis) {
      const uint64_t id = Count();
      if (id >= dataset_.dimensions.size() || (id == unlimited_ && axis != 0)) {
        throw Error("the header is damaged: '{}' cannot have dimension {} as axis {}", variable.name, id, axis);
      }
      const Dimension& dimension = dataset_.dimensions[id];
      reader_.Charge(dimension.name.size());
      placement.has_records |= id == unlimited_;
      placement.shape.push_back(id == unlimited_ ? 1 : dimension.size);
      variable.dimensions.push_back(dimension.name);
    }
    variable.attributes = ParseAttributes();
    variable.type = Type();
    Count();  // The stated size overflows for a variable above 4 GiB; the shape gives the real one.
    placement.bytes = CheckedMultiply(CellCount(placement.shape), ElementSize(variable.type));
    placement.begin = LoadBigEndian(Take(offset_width_));
  }

  uint64_t RecordSize() const {
    // The records of a lone record variable are not padded.
    const bool is_padded = std::ranges::count_if(placements_, &Placement::has_records) > 1;
    uint64_t size = 0;
    for (const Placement& placement : placements_) {
      if (placement.has_records) size = CheckedAdd(size, is_padded ? Padded(placement.bytes) : placement.bytes);
    }
    return size;
  }

  // A file that was written as a stream leaves the number of records to its size.
  uint64_t CountStreamedRecords(uint64_t record_size) const {
    const auto first = std::ranges::find_if(placements_, &Placement::has_records);
    if (first == placements_.end() || first->begin >= reader_.file()->size()) return 0;
    return CeilDivide(reader_.file()->size() - first->begin, record_size);
  }

  void AttachArrays(uint64_t records) {
    const uint64_t record_size = RecordSize();
    const uint64_t streaming = std::numeric_limits<uint64_t>::max() >> (64 - (8 * count_width_));
    if (records == streaming) records = CountStreamedRecords(record_size);
    if (unlimited_) dataset_.dimensions[*unlimited_].size = records;
    for (size_t i = 0; i < placements_.size(); ++i) {
      Variable& variable = dataset_.variables[i];
      Placement& placement = placements_[i];
      if (placement.has_records) placement.shape[0] = records;
      const StridedLayout layout{.offset = placement.begin,
                                 .record_stride = placement.has_records ? record_size : 0,
                                 .byte_order = std::endian::big};
      const auto attach = [&] {
        if (layout.offset < position_) throw Error("the header is damaged: the values start inside it");
        variable.array = std::make_shared<StridedArray>(reader_.file(), std::move(placement.shape),
                                                        ElementSize(variable.type), layout);
      };
      WithErrorContext([&] { return std::format("variable '{}'", variable.name); }, attach);
    }
  }

  MetadataReader& reader_;
  uint64_t position_ = 0;
  size_t count_width_ = 0;
  size_t offset_width_ = 0;
  std::optional<uint64_t> unlimited_;
  Dataset dataset_;
  std::vector<Placement> placements_;  // One for each variable.
};

}  // namespace

Dataset Open(MetadataReader& reader) { return HeaderParser(reader).Parse(); }

}  // namespace beacon::netcdf3
