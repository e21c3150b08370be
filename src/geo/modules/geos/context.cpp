#include "geo/modules/geos/context.h"

#include <utility>

#include "common/error.h"

namespace beacon::geo {
namespace {

// GEOS reads JSON by recursion.
void CheckNesting(std::string_view json) {
  constexpr int kDeepest = 32;
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted && (c == '[' || c == '{')) ++depth;
    if (!is_quoted && (c == ']' || c == '}')) --depth;
    if (depth > kDeepest) throw Error("the GeoJSON is nested more than {} deep", kDeepest);
  }
}

}  // namespace

Context::Context(IsCancelled is_cancelled)
    : is_cancelled_(std::move(is_cancelled)),
      handle_(GEOS_init_r()),
      reader_(GEOSWKBReader_create_r(handle_)),
      writer_(GEOSWKBWriter_create_r(handle_)) {
  GEOSContext_setErrorMessageHandler_r(
      handle_, [](const char* message, void* self) { static_cast<Context*>(self)->error_ = message; }, this);
  GEOSContext_setInterruptCallback_r(
      handle_, [](void* self) { return static_cast<Context*>(self)->is_cancelled_() ? 1 : 0; }, this);
  GEOSWKBWriter_setFlavor_r(handle_, writer_, GEOS_WKB_ISO);
  GEOSWKBWriter_setByteOrder_r(handle_, writer_, GEOS_WKB_NDR);
  GEOSWKBWriter_setOutputDimension_r(handle_, writer_, 4);
}

Context::~Context() {
  GEOSWKBReader_destroy_r(handle_, reader_);
  GEOSWKBWriter_destroy_r(handle_, writer_);
  GEOS_finish_r(handle_);
}

void Context::ThrowError() {
  const std::string message = std::exchange(error_, {});
  const size_t kind = message.find("Exception: ");
  throw Error("{}", kind == std::string::npos ? message : message.substr(message.find(' ', kind) + 1));
}

void Context::CheckCancelled() const {
  if (is_cancelled_()) throw Error("interrupted");
}

Geometry Context::Read(std::string_view wkb) {
  return Make(GEOSWKBReader_read_r, reader_, reinterpret_cast<const unsigned char*>(wkb.data()), wkb.size());
}

void Context::Write(const GEOSGeometry* geometry, std::string& wkb) {
  size_t size = 0;
  unsigned char* bytes = Run(GEOSWKBWriter_write_r, writer_, geometry, &size);
  wkb.assign(reinterpret_cast<char*>(bytes), size);
  GEOSFree_r(handle_, bytes);
}

Geometry Context::ReadGeoJson(std::string_view text) {
  CheckNesting(text);
  const auto destroy = [&](GEOSGeoJSONReader* reader) { GEOSGeoJSONReader_destroy_r(handle_, reader); };
  const std::unique_ptr<GEOSGeoJSONReader, decltype(destroy)> reader(Run(GEOSGeoJSONReader_create_r), destroy);
  return Make(GEOSGeoJSONReader_readGeometry_r, reader.get(), std::string(text).c_str());
}

std::string Context::WriteGeoJson(const GEOSGeometry* geometry) {
  const auto destroy = [&](GEOSGeoJSONWriter* writer) { GEOSGeoJSONWriter_destroy_r(handle_, writer); };
  const std::unique_ptr<GEOSGeoJSONWriter, decltype(destroy)> writer(Run(GEOSGeoJSONWriter_create_r), destroy);
  return TakeText(Run(GEOSGeoJSONWriter_writeGeometry_r, writer.get(), geometry, -1));
}

std::string Context::TakeText(char* text) {
  std::string copy = text;
  GEOSFree_r(handle_, text);
  return copy;
}

Rectangle Context::BoxOf(const GEOSGeometry* geometry) {
  Rectangle box;
  if (Run(GEOSisEmpty_r, geometry) == 0)
    Run(GEOSGeom_getExtent_r, geometry, &box.west, &box.south, &box.east, &box.north);
  return box;
}

void Context::ForEachPath(const GEOSGeometry* geometry, const std::function<void(std::span<const double>)>& visit) {
  const int type = Run(GEOSGeomTypeId_r, geometry);
  if (type == GEOS_POLYGON) {
    ForEachPath(Run(GEOSGetExteriorRing_r, geometry), visit);
    for (int i = 0; i < Run(GEOSGetNumInteriorRings_r, geometry); ++i)
      ForEachPath(Run(GEOSGetInteriorRingN_r, geometry, i), visit);
  } else if (type > GEOS_POLYGON) {
    for (int i = 0; i < Run(GEOSGetNumGeometries_r, geometry); ++i)
      ForEachPath(Run(GEOSGetGeometryN_r, geometry, i), visit);
  } else if (const size_t count = Run(GEOSGetNumCoordinates_r, geometry); count > 0) {
    std::vector<double> xy(2 * count);
    Run(GEOSCoordSeq_copyToBuffer_r, Run(GEOSGeom_getCoordSeq_r, geometry), xy.data(), 0, 0);
    visit(xy);
  }
}

}  // namespace beacon::geo
