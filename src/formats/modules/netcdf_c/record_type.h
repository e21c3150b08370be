#pragma once

#include <netcdf.h>

#include <string>

#include "array/dataset.h"
#include "common/buffer.h"
#include "formats/hdf5/datatype.h"

// Values as netCDF-c lays them out in memory. Everything here needs the LibraryLock.
namespace beacon::netcdf_c {

// Room for a name. netCDF-c copies names whole, and a file can hold longer ones than it would write.
class NameBuffer {
 public:
  explicit NameBuffer(uint64_t file_size) { bytes_.Reset(file_size + NC_MAX_NAME + 1); }

  char* data() { return bytes_.as<char>(); }
  std::string text() { return CleanText(data()); }

 private:
  Buffer bytes_;
};

// A char is a fixed text of one byte, and a string is a heap text that is a pointer.
hdf5::Datatype DescribeType(int group, nc_type type, NameBuffer& name);

ElementType ElementTypeOf(const hdf5::Atom& atom);

// Records for netCDF-c to fill. It allocates their strings and sequences, which are freed with this.
class Records {
 public:
  // Each starts as `fill`, or as zeros if that is empty.
  Records(int group, nc_type type, const Shape& extent, size_t record_size, std::string_view fill);
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records();

  MutableBytes bytes() { return block_.elements.bytes(); }

  // The atoms of `field` that lie in `box`, which has the field's own axes, from every record.
  void CopyAtoms(const hdf5::Field& field, const Box& box, Buffer& out) const;
  std::vector<std::string> Texts(const hdf5::Field& field, const Box& box) const;

 private:
  int group_;
  nc_type type_;
  size_t record_size_;
  Block block_;
};

}  // namespace beacon::netcdf_c
