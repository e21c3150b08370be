#include <format>

#include "formats/module.h"
#include "formats/modules/tiff/coordinates.h"
#include "formats/modules/tiff/pixels.h"
#include "formats/modules/tiff/tags.h"

namespace beacon::tiff {
namespace {

void AddBands(const Handle& handle, const std::shared_ptr<const Image>& image, Dataset& dataset) {
  const Layout& layout = image->layout();
  const Attribute nodata = ReadNodata(handle, layout);
  const bool can_occur = nodata.type == layout.type && nodata.count() == 1;
  size_t number = 0;
  for (std::shared_ptr<const Array>& array : BandArrays(image, can_occur ? nodata.numbers : "")) {
    dataset.variables.push_back({.name = std::format("band_{}", ++number),
                                 .type = layout.type,
                                 .dimensions = {"y", "x"},
                                 .attributes = {nodata},
                                 .missing_marker = can_occur ? std::optional(nodata) : std::nullopt,
                                 .array = std::move(array)});
  }
}

Dataset Open(const std::shared_ptr<const File>& file) {
  Handle handle(*file);
  const auto image = std::make_shared<const Image>(file, handle);
  const auto place = std::make_shared<const Georeference>(handle);
  const Layout& layout = image->layout();
  Dataset dataset{.dimensions = {{"y", layout.height}, {"x", layout.width}}, .files = {file}};
  AddCoordinates(place, dataset);
  AddBands(handle, image, dataset);
  std::vector<Attribute>& attributes = dataset.groups.emplace_back().attributes;
  attributes.push_back(TextTag("crs", place->crs.text));
  if (place->has_transform) {
    attributes.push_back(NumberTag("geotransform", place->transform));
    attributes.push_back(TextTag("area_or_point", place->is_point ? "Point" : "Area"));
  }
  AddTags(handle, layout, attributes, std::span(dataset.variables).last(layout.bands));
  return dataset;
}

}  // namespace
}  // namespace beacon::tiff

void BeaconOpenDataset(const beacon::Store& store, const beacon::FileInfo& info, beacon::Dataset& out) {
  out = beacon::tiff::Open(store.Open(info));
}
