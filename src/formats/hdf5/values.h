#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/hdf5/datatype.h"
#include "formats/hdf5/global_heap.h"

// Stored atoms to elements, for datasets and attributes alike.
namespace beacon::hdf5 {

// The atoms at the same offsets in each of some records.
struct StoredAtoms {
  const Atom& atom;
  Bytes records;
  size_t record_size;
  std::span<const uint64_t> offsets;

  size_t count() const { return records.size() / record_size * offsets.size(); }
};

// Where in a record the atoms of `field` are that lie in `box`, which has the field's own axes. In C order.
std::vector<uint64_t> OffsetsInRecord(const Field& field, const Box& box);

// A field of single characters, with its last axis, if it has any, as the length of strings.
Field AsStrings(Field characters);

// `out` has room for count() elements of the atom's type.
void ConvertNumbers(const StoredAtoms& stored, MutableBytes out);

// The texts point into the records or into the heap.
void ConvertTexts(const StoredAtoms& stored, GlobalHeap& heap, std::span<std::string_view> out);

}  // namespace beacon::hdf5
