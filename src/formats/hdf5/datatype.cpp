#include "formats/hdf5/datatype.h"

#include <algorithm>
#include <array>

namespace beacon::hdf5 {
namespace {

using Kind = Atom::Kind;

enum class TypeClass : uint8_t {
  kInteger,
  kFloat,
  kTime,
  kString,
  kBitfield,
  kOpaque,
  kCompound,
  kReference,
  kEnum,
  kVariableLength,
  kArray,
  kComplex,
};

struct TypeHeader {
  uint8_t version;
  uint64_t flags;
  uint32_t size;
};

Datatype OfAtom(const Atom& atom) {
  Datatype type{.size = atom.size};
  type.fields.emplace_back().atom = atom;
  return type;
}

Datatype Unreadable(const TypeHeader& header, const char* what, Kind kind = Kind::kOther) {
  return OfAtom({.kind = kind, .size = header.size, .unreadable = what});
}

class TypeParser {
 public:
  TypeParser(const Source& source, Bytes message) : source_(source), in_(source.Over(message, "a datatype")) {}

  Datatype Parse() {
    constexpr int kDeepest = 32;
    if (++depth_ > kDeepest) throw Error("a type is nested more than {} deep", kDeepest);
    const uint8_t first = in_.Byte();
    const TypeHeader header{.version = static_cast<uint8_t>(first >> 4),
                            .flags = in_.Little(3),
                            .size = static_cast<uint32_t>(in_.Little(4))};
    if (header.version < 1 || header.version > 5) in_.Fail("its version is unknown");
    if (header.size == 0) in_.Fail("it has no size");
    Datatype type = ParseClass(static_cast<TypeClass>(first & 0xf), header);
    --depth_;
    return type;
  }

 private:
  Datatype ParseClass(TypeClass type_class, const TypeHeader& header) {
    switch (type_class) {
      case TypeClass::kInteger:
        return ParseInteger(header, HasBit(header.flags, 3));
      case TypeClass::kBitfield:
        return ParseInteger(header, false);
      case TypeClass::kFloat:
        return ParseFloat(header);
      case TypeClass::kTime:
        in_.Skip(2);
        return Unreadable(header, "values of HDF5's time type");
      case TypeClass::kString:
        return OfAtom(
            {.kind = Kind::kFixedText, .size = header.size, .padding = static_cast<Atom::Padding>(header.flags & 0xf)});
      case TypeClass::kOpaque:
        in_.Skip(header.flags & 0xff);
        return Unreadable(header, "opaque values");
      case TypeClass::kCompound:
        return ParseCompound(header);
      case TypeClass::kReference:
        return Unreadable(header, "references", (header.flags & 0xf) == 0 ? Kind::kReference : Kind::kOther);
      case TypeClass::kEnum:
        return ParseEnum(header);
      case TypeClass::kVariableLength:
        return ParseVariableLength(header);
      case TypeClass::kArray:
        return ParseArray(header);
      case TypeClass::kComplex:
        return ParseComplex(header);
    }
    in_.Fail("its class is unknown");
  }

  Atom ParseBits(const TypeHeader& header, Kind kind) {
    const Atom atom{.kind = kind,
                    .size = header.size,
                    .is_big_endian = HasBit(header.flags, 0),
                    .lowest_bit = static_cast<uint16_t>(in_.Little(2)),
                    .precision = static_cast<uint16_t>(in_.Little(2))};
    if (atom.precision == 0 || uint64_t{atom.lowest_bit} + atom.precision > uint64_t{8} * atom.size) {
      in_.Fail("its bits do not fit its size");
    }
    return atom;
  }

  Datatype ParseInteger(const TypeHeader& header, bool is_signed) {
    Atom atom = ParseBits(header, Kind::kInteger);
    atom.is_signed = is_signed;
    return atom.size <= sizeof(uint64_t) ? OfAtom(atom) : Unreadable(header, "integers of more than 64 bits");
  }

  Datatype ParseFloat(const TypeHeader& header) {
    constexpr uint64_t kImpliedLeadingBit = 2;
    const Atom atom = ParseBits(header, Kind::kFloat);
    const uint64_t bits = atom.precision;
    const uint64_t exponent_bits = bits == 64 ? 11 : 2 + (3 * bits / 16);  // 5 of 16, 8 of 32.
    const uint64_t fraction_bits = bits - 1 - exponent_bits;
    // The place and size of the exponent, those of the fraction, and the exponent's bias.
    const std::array<uint64_t, 5> layout{in_.Byte(), in_.Byte(), in_.Byte(), in_.Byte(), in_.Little(4)};
    const bool is_vax = HasBit(header.flags, 6);
    const bool is_ieee = (bits == 16 || bits == 32 || bits == 64) && bits == uint64_t{8} * atom.size && !is_vax &&
                         ((header.flags >> 4) & 3) == kImpliedLeadingBit && ((header.flags >> 8) & 0xff) == bits - 1 &&
                         layout == std::array<uint64_t, 5>{fraction_bits, exponent_bits, 0, fraction_bits,
                                                           (1U << (exponent_bits - 1)) - 1};
    return is_ieee ? OfAtom(atom) : Unreadable(header, "floats that are not IEEE 754 of 16, 32 or 64 bits");
  }

  std::string ParseName(const TypeHeader& header) {
    const std::string_view name = in_.TerminatedText();
    if (header.version < 3) in_.Skip(PaddingTo8(name.size() + 1));
    return CleanText(name);
  }

  Shape ParseExtents(size_t rank) {
    Shape extents(rank);
    for (uint64_t& extent : extents) extent = in_.Little(4);
    return extents;
  }

  Datatype Repeat(Datatype item, const Shape& extents) {
    for (size_t axis = extents.size(); axis-- > 0;) {
      if (extents[axis] == 0) in_.Fail("an array in it is empty");
      for (Field& field : item.fields) {
        source_.reader.Charge(2 * sizeof(uint64_t) * (field.extents.size() + 1));
        field.extents.insert(field.extents.begin(), extents[axis]);
        field.strides.insert(field.strides.begin(), item.size);
      }
      item.size = CheckedMultiply(item.size, extents[axis]);
    }
    return item;
  }

  void AddMember(Datatype& compound, const std::string& name, uint64_t offset, Datatype member) {
    if (CheckedAdd(offset, member.size) > compound.size) in_.Fail("a member lies outside its compound");
    for (Field& field : member.fields) {
      field.path = "/" + name + field.path;
      field.offset += offset;
      source_.reader.Charge(sizeof(Field) + field.path.size());
      compound.fields.push_back(std::move(field));
    }
  }

  Datatype ParseCompound(const TypeHeader& header) {
    Datatype compound{.size = header.size};
    for (uint64_t left = header.flags & 0xffff; left > 0; --left) {
      const std::string name = ParseName(header);
      const uint64_t offset = in_.Little(header.version < 3 ? 4 : WidthOf(header.size));
      Shape extents;
      if (header.version == 1) {
        // Before there were array types, a member could have up to four axes of its own.
        const size_t rank = in_.Byte();
        in_.Skip(11);
        extents = ParseExtents(4);
        extents.resize(rank);
      }
      AddMember(compound, name, offset, Repeat(Parse(), extents));
    }
    return compound.fields.empty() ? Unreadable(header, "compounds without members") : compound;
  }

  // With the member names of the compound that h5py writes for complex numbers.
  Datatype ParseComplex(const TypeHeader& header) {
    const Datatype part = Parse();
    const bool is_rectangular = (header.flags & 7) == 1;
    if (!is_rectangular) return Unreadable(header, "complex numbers in polar form");
    Datatype pair{.size = header.size};
    AddMember(pair, "r", 0, part);
    AddMember(pair, "i", part.size, part);
    return pair;
  }

  Datatype ParseEnum(const TypeHeader& header) {
    Datatype type = Parse();
    if (!type.is_atom() || type.size != header.size) in_.Fail("an enumeration is not of integers");
    Field& field = type.fields[0];
    const uint64_t count = header.flags & 0xffff;
    source_.reader.Charge(count * sizeof(std::string));
    while (field.enum_names.size() < count) field.enum_names.push_back(ParseName(header));
    field.enum_values = AsText(in_.Take(count * type.size));
    if (field.atom.kind != Kind::kInteger) return Unreadable(header, "enumerations that are not of integers");
    return IsH5pyBool(field) ? OfAtom({.kind = Kind::kBool, .size = 1, .precision = 8}) : type;
  }

  Datatype ParseVariableLength(const TypeHeader& header) {
    const Datatype item = Parse();
    const bool is_string = (header.flags & 0xf) == 1;
    if (is_string) return OfAtom({.kind = Kind::kHeapText, .size = header.size});
    const bool has_references = item.is_atom() && item.fields[0].atom.kind == Kind::kReference;
    return Unreadable(header, "sequences of variable length", has_references ? Kind::kReferenceList : Kind::kOther);
  }

  Datatype ParseArray(const TypeHeader& header) {
    const size_t rank = in_.Byte();
    if (header.version < 3) in_.Skip(3);
    const Shape extents = ParseExtents(rank);
    if (header.version < 3) in_.Skip(4 * rank);  // A permutation that was never put to use.
    Datatype type = Repeat(Parse(), extents);
    if (type.size != header.size) in_.Fail("an array has the wrong size");
    return type;
  }

  const Source& source_;
  Cursor in_;
  int depth_ = 0;
};

}  // namespace

ElementType Atom::element_type() const {
  using enum ElementType;
  constexpr std::array kSigned{kInt8, kInt16, kInt32, kInt64};
  constexpr std::array kUnsigned{kUInt8, kUInt16, kUInt32, kUInt64};
  if (kind == Kind::kInteger) return (is_signed ? kSigned : kUnsigned)[std::bit_width(size - 1)];
  if (kind == Kind::kFloat) return size == sizeof(double) ? kFloat64 : kFloat32;
  return kind == Kind::kBool ? kBool : kText;
}

bool Atom::is_plain_number() const {
  return (kind == Kind::kInteger || kind == Kind::kFloat) && precision == 8 * ElementSize(element_type());
}

bool IsH5pyBool(const Field& field) {
  return field.enum_values == std::string_view("\0\1", 2) && field.enum_names.size() == 2 &&
         field.enum_names[0] == "FALSE" && field.enum_names[1] == "TRUE";
}

Datatype ParseDatatype(const Source& source, Bytes message) { return TypeParser(source, message).Parse(); }

}  // namespace beacon::hdf5
