#pragma once

#include <string>
#include <vector>

#include "array/array.h"
#include "array/element_type.h"
#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

// How one value that has no parts is stored.
struct Atom {
  enum class Kind : uint8_t { kInteger, kFloat, kBool, kFixedText, kHeapText, kReference, kReferenceList, kOther };
  enum class Padding : uint8_t { kTerminated, kNuls, kBlanks };

  Kind kind = Kind::kOther;
  uint32_t size = 0;
  bool is_big_endian = false;
  bool is_signed = false;
  uint16_t lowest_bit = 0;
  uint16_t precision = 0;  // In bits.
  Padding padding = Padding::kTerminated;
  const char* unreadable = nullptr;  // If there is no ElementType for it, what it is instead: "opaque values".

  // For a readable atom.
  ElementType element_type() const;
  // A number that is an element once its bytes are in the machine's order.
  bool is_plain_number() const;
};

// One atom of a type, or an array of them: what becomes one variable.
struct Field {
  std::string path;  // "" unless it is part of a compound: then "/member" or "/member/inner".
  Atom atom;
  uint64_t offset = 0;
  Shape extents;  // Of the array types around the atom, outermost first.
  Shape strides;  // In bytes.
  std::vector<std::string> enum_names;
  std::string enum_values;  // Stored atoms, one for each name.
};

struct Datatype {
  uint64_t size = 0;
  std::vector<Field> fields;  // Each lies within the size.

  // The type is one atom and nothing else.
  bool is_atom() const { return fields.size() == 1 && fields[0].path.empty() && fields[0].extents.empty(); }
};

// Whether it is the enumeration that h5py writes for booleans.
bool IsH5pyBool(const Field& field);

Datatype ParseDatatype(const Source& source, Bytes message);

}  // namespace beacon::hdf5
