#include "formats/modules/netcdf_c/library_array.h"

#include <algorithm>

#include "array/read_context.h"

namespace beacon::netcdf_c {

LibraryArray::LibraryArray(LibraryVariable variable, hdf5::Field field, Shape shape, Shape chunk_shape)
    : Array(std::move(shape), ElementSize(ElementTypeOf(field.atom)), std::move(chunk_shape)),
      variable_(std::move(variable)),
      field_(std::move(field)) {}

void LibraryArray::Read(const Box& box, ReadContext& context, Block& out) const {
  const auto rank = static_cast<ptrdiff_t>(shape().size() - field_.extents.size());
  const Box outer{{box.origin.begin(), box.origin.begin() + rank}, {box.extent.begin(), box.extent.begin() + rank}};
  const Box inner{{box.origin.begin() + rank, box.origin.end()}, {box.extent.begin() + rank, box.extent.end()}};
  const LibraryLock lock;
  const int group = variable_.file->GroupId(lock, variable_.group);
  Records records(group, variable_.type, outer.extent, variable_.record_size, variable_.fill);
  ReadRecords(group, outer, records.bytes());
  ++context.counts.chunks;
  context.counts.bytes += records.bytes().size();

  out.shape = box.extent;
  out.owners.clear();
  if (ElementTypeOf(field_.atom) != ElementType::kText) {
    records.CopyAtoms(field_, inner, out.elements);
    return;
  }
  const auto texts = std::make_shared<const std::vector<std::string>>(records.Texts(field_, inner));
  out.elements.Reset(texts->size() * element_size());
  std::ranges::copy(*texts, out.elements.as<std::string_view>());
  out.owners.push_back(texts);
}

// netCDF-c misplaces the cells of a variable that is shorter than an unlimited axis, unless all axes before that one
// have a count of 1. So those axes are stepped through here.
void LibraryArray::ReadRecords(int group, const Box& box, MutableBytes out) const {
  const size_t stepped = variable_.last_unlimited_axis;
  std::vector<size_t> start(box.origin.begin(), box.origin.end());
  std::vector<size_t> count(box.extent.begin(), box.extent.end());
  std::fill_n(count.begin(), stepped, 1);
  const size_t step_bytes = CellCount({count.begin(), count.end()}) * variable_.record_size;
  for (; !out.empty(); out = out.subspan(step_bytes)) {
    Check(nc_get_vara(group, variable_.id, start.data(), count.data(), out.data()));
    for (size_t axis = stepped; axis-- > 0;) {
      if (++start[axis] < box.origin[axis] + box.extent[axis]) break;
      start[axis] = box.origin[axis];
    }
  }
}

}  // namespace beacon::netcdf_c
