#include "formats/modules/tiff/coordinates.h"

#include "formats/modules/tiff/pixels.h"
#include "formats/modules/tiff/tags.h"

namespace beacon::tiff {
namespace {

// Some of the coordinates of each pixel, side by side. An array of one dimension lies along its coordinate's axis.
class CentreArray : public Array {
 public:
  CentreArray(Shape shape, std::shared_ptr<const Georeference> place, std::vector<size_t> axes)
      : Array(std::move(shape), axes.size() * sizeof(double)), place_(std::move(place)), axes_(std::move(axes)) {}

  void Read(const Box& box, ReadContext& /*context*/, Block& out) const override {
    Box cells = box;
    if (shape().size() == 1) {
      cells = axes_[0] == 0 ? Box{{0, box.origin[0]}, {1, box.extent[0]}} : Box{{box.origin[0], 0}, {box.extent[0], 1}};
    }
    out.shape = box.extent;
    out.owners.clear();
    out.elements.Reset(CellCount(box.extent) * element_size());
    auto* next = out.elements.as<double>();
    for (uint64_t row = cells.origin[0]; row < cells.origin[0] + cells.extent[0]; ++row) {
      for (uint64_t column = cells.origin[1]; column < cells.origin[1] + cells.extent[1]; ++column) {
        for (const size_t axis : axes_) *next++ = place_->Coordinate(axis, row, column);
      }
    }
  }

 protected:
  const Georeference& place() const { return *place_; }

 private:
  std::shared_ptr<const Georeference> place_;
  std::vector<size_t> axes_;
};

class LonLatArray final : public CentreArray {
 public:
  LonLatArray(Shape shape, std::shared_ptr<const Georeference> place)
      : CentreArray(std::move(shape), std::move(place), {0, 1}) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    // Not an Omission: a file without a CRS has lost nothing, so it deserves no notice.
    if (place().crs.text.empty()) throw Error("cannot be computed: {}", place().crs.problem);
    CentreArray::Read(box, context, out);
    FindCrs(place().keys)->ToLonLat({out.elements.as<double>(), 2 * CellCount(box.extent)});
  }
};

}  // namespace

void AddCoordinates(const std::shared_ptr<const Georeference>& place, Dataset& dataset) {
  const Shape grid{dataset.dimensions[0].size, dataset.dimensions[1].size};
  const std::vector<std::string> both{"y", "x"};
  const std::shared_ptr<const Array> lon_lat = std::make_shared<LonLatArray>(grid, place);
  for (const size_t axis : {0, 1}) {
    Variable coordinate{.name = both[1 - axis], .dimensions = place->is_rotated() ? both : std::vector{both[1 - axis]}};
    coordinate.array =
        std::make_shared<CentreArray>(place->is_rotated() ? grid : Shape{grid[1 - axis]}, place, std::vector{axis});
    dataset.variables.push_back(coordinate);

    coordinate.name = axis == 0 ? "lon" : "lat";
    coordinate.is_derived = true;
    coordinate.attributes = {TextTag("units", axis == 0 ? "degrees_east" : "degrees_north")};
    if (!place->crs.is_lon_lat) {
      coordinate.dimensions = both;
      coordinate.array = SampleArray(lon_lat, axis, sizeof(double));
    }
    dataset.variables.push_back(std::move(coordinate));
  }
}

}  // namespace beacon::tiff
