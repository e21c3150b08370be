#include "formats/modules/netcdf_c/record_type.h"

#include <array>
#include <cstring>

#include "array/codecs/byte_reader.h"
#include "array/padded_array.h"
#include "common/checked.h"
#include "formats/hdf5/values.h"
#include "formats/modules/netcdf_c/library_file.h"

namespace beacon::netcdf_c {
namespace {

using hdf5::Atom;
using hdf5::Datatype;
using hdf5::Field;

Atom AtomOf(nc_type type, uint32_t size) {
  if (type == NC_CHAR) return {.kind = Atom::Kind::kFixedText, .size = size};
  if (type == NC_STRING) return {.kind = Atom::Kind::kHeapText, .size = size};
  if (type > NC_MAX_ATOMIC_TYPE) return {.size = size, .unreadable = "opaque values or sequences"};
  return {.kind = type == NC_FLOAT || type == NC_DOUBLE ? Atom::Kind::kFloat : Atom::Kind::kInteger,
          .size = size,
          .is_signed = type == NC_BYTE || type == NC_SHORT || type == NC_INT || type == NC_INT64,
          .precision = static_cast<uint16_t>(8 * size)};
}

Field EnumField(int group, nc_type type, NameBuffer& name) {
  nc_type base = NC_NAT;
  size_t size = 0;
  size_t count = 0;
  Check(nc_inq_enum(group, type, nullptr, &base, &size, &count));
  Field field{.atom = AtomOf(base, size), .enum_values = std::string(count * size, '\0')};
  for (size_t i = 0; i < count; ++i) {
    Check(nc_inq_enum_member(group, type, static_cast<int>(i), name.data(), &field.enum_values[i * size]));
    field.enum_names.push_back(name.text());
  }
  return hdf5::IsH5pyBool(field) ? Field{.atom = {.kind = Atom::Kind::kBool, .size = 1, .precision = 8}} : field;
}

void AddMember(int group, nc_type type, int member, NameBuffer& name, Datatype& compound) {
  size_t offset = 0;
  nc_type member_type = NC_NAT;
  int rank = 0;
  std::array<int, NC_MAX_VAR_DIMS> extents{};
  Check(nc_inq_compound_field(group, type, member, name.data(), &offset, &member_type, &rank, extents.data()));
  const std::string path = "/" + name.text();
  Datatype item = DescribeType(group, member_type, name);
  for (Field& field : item.fields) {
    uint64_t size = item.size;
    for (int axis = rank; axis-- > 0; size = CheckedMultiply(size, extents[axis])) {
      field.extents.insert(field.extents.begin(), extents[axis]);
      field.strides.insert(field.strides.begin(), size);
    }
    if (CheckedAdd(offset, size) > compound.size) throw Error("netCDF-c places a member outside its compound");
    field.path.insert(0, path);
    field.offset += offset;
    compound.fields.push_back(std::move(field));
  }
}

}  // namespace

Datatype DescribeType(int group, nc_type type, NameBuffer& name) {
  size_t size = 0;
  size_t members = 0;
  int type_class = NC_NAT;
  Check(nc_inq_type(group, type, nullptr, &size));
  if (type > NC_MAX_ATOMIC_TYPE) Check(nc_inq_user_type(group, type, nullptr, &size, nullptr, &members, &type_class));
  if (type_class == NC_ENUM) return {.size = size, .fields = {EnumField(group, type, name)}};
  if (type_class != NC_COMPOUND || members == 0) return {.size = size, .fields = {{.atom = AtomOf(type, size)}}};
  Datatype compound{.size = size};
  for (size_t member = 0; member < members; ++member) AddMember(group, type, static_cast<int>(member), name, compound);
  return compound;
}

ElementType ElementTypeOf(const Atom& atom) {
  return atom.kind == Atom::Kind::kFixedText ? ElementType::kChar : atom.element_type();
}

Records::Records(int group, nc_type type, const Shape& extent, size_t record_size, std::string_view fill)
    : group_(group), type_(type), record_size_(record_size) {
  FillBlock(extent, record_size, fill, block_);
}

Records::~Records() {
  if (type_ >= NC_STRING) nc_reclaim_data(group_, type_, block_.elements.data(), block_.elements.size() / record_size_);
}

void Records::CopyAtoms(const Field& field, const Box& box, Buffer& out) const {
  const std::vector<uint64_t> offsets = hdf5::OffsetsInRecord(field, box);
  const uint32_t size = field.atom.size;
  const Atom as_is{.kind = Atom::Kind::kInteger, .size = size, .precision = static_cast<uint16_t>(8 * size)};
  const bool is_text = field.atom.element_type() == ElementType::kText;
  const hdf5::StoredAtoms atoms{is_text ? as_is : field.atom, block_.elements.bytes(), record_size_, offsets};
  hdf5::ConvertNumbers(atoms, out.Reset(atoms.count() * size));
}

std::vector<std::string> Records::Texts(const Field& field, const Box& box) const {
  Buffer atoms;
  CopyAtoms(field, box, atoms);
  std::vector<std::string> texts;
  if (field.atom.kind == Atom::Kind::kHeapText) {
    for (const char* text : std::span(atoms.as<const char*>(), atoms.size() / sizeof(const char*))) {
      texts.emplace_back(text != nullptr ? text : "");
    }
  } else if (field.path.empty()) {
    texts.emplace_back(AsText(atoms.bytes()));
  } else {
    const size_t length = hdf5::AsStrings(field).atom.size;
    for (size_t start = 0; start < atoms.size(); start += length) {
      texts.emplace_back(atoms.as<char>() + start, strnlen(atoms.as<char>() + start, length));
    }
  }
  return texts;
}

}  // namespace beacon::netcdf_c
