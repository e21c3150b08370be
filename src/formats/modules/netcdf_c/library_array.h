#pragma once

#include <memory>
#include <string>

#include "formats/modules/netcdf_c/library_file.h"
#include "formats/modules/netcdf_c/record_type.h"

namespace beacon::netcdf_c {

// What finds a variable again after its file was released.
struct LibraryVariable {
  std::shared_ptr<const LibraryFile> file;
  std::string group;
  int id = 0;
  nc_type type = NC_NAT;
  size_t record_size = 0;
  size_t last_unlimited_axis = 0;  // 0 if there is none.
  std::string fill;                // For cells that netCDF-c leaves untouched. Empty for zeros.
};

// One readable field of a variable. The field's own axes come last.
class LibraryArray final : public Array {
 public:
  LibraryArray(LibraryVariable variable, hdf5::Field field, Shape shape, Shape chunk_shape);

  void Read(const Box& box, ReadContext& context, Block& out) const override;

 private:
  void ReadRecords(int group, const Box& box, MutableBytes out) const;

  LibraryVariable variable_;
  hdf5::Field field_;
};

}  // namespace beacon::netcdf_c
