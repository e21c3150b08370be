#include <algorithm>
#include <array>

#include <charconv>
#include <utility>
#include "common/error.h"
#include "common/text.h"
#include "geo/modules/geos/call.h"

// PostGIS's functions, by its names and with its answers.
namespace beacon::geo {
namespace {

int TypeOf(Call& c) { return c.Run(GEOSGeomTypeId_r, c.Shape(0)); }
bool IsEmpty(Call& c, size_t i = 0) { return c.Run(GEOSisEmpty_r, c.Shape(i)) == 1; }

template <auto kFunction>
void Ask(Call& c) {
  c.Give(c.Run(kFunction, c.Shape(0)));
}

template <auto kFunction>
void Derive(Call& c) {
  c.Give(c.Make(kFunction, c.Shape(0)));
}

template <auto kFunction>
void DeriveBy(Call& c) {
  c.Give(c.Make(kFunction, c.Shape(0), c.Number(1)));
}

template <auto kFunction>
void Overlay(Call& c) {
  c.Give(c.Make(kFunction, c.Shape(0), c.Shape(1)));
}

template <auto kFunction>
void MeasureApart(Call& c) {
  if (!IsEmpty(c, 0) && !IsEmpty(c, 1)) c.Give(c.Measure(kFunction, c.Shape(0), c.Shape(1)));
}

// NULL for any other type.
template <int kType, Call::Body kBody>
void OnlyFor(Call& c) {
  if (TypeOf(c) == kType) kBody(c);
}

template <auto kPlain, auto kPrepared, auto kOfPoint = nullptr>
bool Holds(Call& c, size_t subject, size_t object) {
  const GEOSPreparedGeometry* prepared = c.PreparedShape(subject);
  if constexpr (!std::is_null_pointer_v<decltype(kOfPoint)>) {
    if (const auto point = c.Point(object)) {
      if (!std::isfinite((*point)[0] + (*point)[1])) return false;
      const Prepared once = prepared == nullptr ? c.Make(GEOSPrepare_r, c.Shape(subject)) : nullptr;
      return c.Run(kOfPoint, once ? once.get() : prepared, (*point)[0], (*point)[1]) == 1;
    }
  }
  return (prepared != nullptr ? c.Run(kPrepared, prepared, c.Shape(object))
                              : c.Run(kPlain, c.Shape(subject), c.Shape(object))) == 1;
}

constexpr auto kContains = Holds<GEOSContains_r, GEOSPreparedContains_r, GEOSPreparedContainsXY_r>;
constexpr auto kCovers = Holds<GEOSCovers_r, GEOSPreparedCovers_r, GEOSPreparedIntersectsXY_r>;
constexpr auto kIntersects = Holds<GEOSIntersects_r, GEOSPreparedIntersects_r, GEOSPreparedIntersectsXY_r>;

// The larger geometry is the one worth an index.
template <auto kHolds, bool kWanted = true>
void Symmetric(Call& c) {
  const size_t larger = c.Text(0).size() >= c.Text(1).size() ? 0 : 1;
  c.Give(kHolds(c, larger, 1 - larger) == kWanted);
}

template <auto kHolds, size_t kSubject>
void Directed(Call& c) {
  c.Give(kHolds(c, kSubject, 1 - kSubject));
}

void IsNear(Call& c) {
  if (!(c.Number(2) >= 0)) throw Error("the distance cannot be negative");
  c.Give(!IsEmpty(c, 0) && !IsEmpty(c, 1) && c.Run(GEOSDistanceWithin_r, c.Shape(0), c.Shape(1), c.Number(2)) == 1);
}

template <size_t kAxis>
void Coordinate(Call& c) {
  constexpr std::array kGetters{GEOSGeomGetX_r, GEOSGeomGetY_r, GEOSGeomGetZ_r, GEOSGeomGetM_r};
  if (const auto point = c.Point(0)) {
    if (kAxis < 2) c.Give(point->at(kAxis));
    return;
  }
  if (TypeOf(c) != GEOS_POINT) throw Error("the geometry must be a point");
  if (IsEmpty(c)) return;
  if (const double value = c.Measure(kGetters[kAxis], c.Shape(0)); !std::isnan(value)) c.Give(value);
}

template <double Rectangle::* kSide>
void Side(Call& c) {
  if (!IsEmpty(c)) c.Give(c.BoxOf(c.Shape(0)).*kSide);
}

double LengthOf(Call& c, const GEOSGeometry* geometry, int type) {
  const int own = c.Run(GEOSGeomTypeId_r, geometry);
  if (own <= GEOS_POLYGON) return own == type ? c.Measure(GEOSLength_r, geometry) : 0;
  double length = 0;
  for (int i = 0; i < c.Run(GEOSGetNumGeometries_r, geometry); ++i)
    length += LengthOf(c, c.Run(GEOSGetGeometryN_r, geometry, i), type);
  return length;
}

// Counts from 1.
template <auto kCount, auto kPart>
void Nth(Call& c) {
  if (!IsEmpty(c) && c.Integer(1) >= 1 && c.Integer(1) <= c.Run(kCount, c.Shape(0)))
    c.Give(c.Run(kPart, c.Shape(0), c.Integer(1) - 1));
}

void NthPoint(Call& c) {
  const int count = c.Run(GEOSGeomGetNumPoints_r, c.Shape(0));
  const int index = c.Integer(1) < 0 ? count + c.Integer(1) : c.Integer(1) - 1;
  if (index >= 0 && index < count) c.Give(c.Make(GEOSGeomGetPointN_r, c.Shape(0), index));
}

Geometry Collect(Call& c, std::vector<Geometry> parts) {
  if (parts.empty()) return nullptr;
  const auto type_of = [&](const Geometry& part) { return c.Run(GEOSGeomTypeId_r, part.get()); };
  const int first = type_of(parts[0]);
  const bool is_uniform =
      first <= GEOS_POLYGON && std::ranges::all_of(parts, [&](const Geometry& part) { return type_of(part) == first; });
  constexpr std::array kMultiples{GEOS_MULTIPOINT, GEOS_MULTILINESTRING, GEOS_MULTILINESTRING, GEOS_MULTIPOLYGON};
  std::vector<GEOSGeometry*> given(parts.size());
  std::ranges::transform(parts, given.begin(), &Geometry::release);
  return c.Make(GEOSGeom_createCollection_r, is_uniform ? kMultiples.at(first) : GEOS_GEOMETRYCOLLECTION, given.data(),
                given.size());
}

void CollectParts(Call& c) { c.Give(Collect(c, c.Parts())); }

void MakeLine(Call& c) {
  const std::vector<Geometry> parts = c.Parts();
  const bool has_z = std::ranges::any_of(parts, [&](const Geometry& part) { return c.Run(GEOSHasZ_r, part.get()); });
  const size_t width = has_z ? 3 : 2;
  std::vector<double> line;
  for (const Geometry& part : parts) {
    const int type = c.Run(GEOSGeomTypeId_r, part.get());
    if (type > GEOS_LINESTRING) throw Error("a line is made of points and lines");
    std::vector<double> own(width * c.Run(GEOSGetNumCoordinates_r, part.get()));
    if (own.empty()) continue;
    c.Run(GEOSCoordSeq_copyToBuffer_r, c.Run(GEOSGeom_getCoordSeq_r, part.get()), own.data(), has_z, 0);
    const bool continues = type == GEOS_LINESTRING && !line.empty() &&
                           std::ranges::equal(std::span(line).last(width), std::span(own).first(width));
    std::ranges::copy(std::span(own).subspan(continues ? width : 0), std::back_inserter(line));
  }
  if (line.size() < 2 * width) return;
  c.Give(c.Make(GEOSGeom_createLineString_r,
                c.Run(GEOSCoordSeq_copyFromBuffer_r, line.data(), line.size() / width, has_z, 0)));
}

Geometry PolygonOf(Call& c, GEOSCoordSequence* shell) {
  return c.Make(GEOSGeom_createPolygon_r, c.Run(GEOSGeom_createLinearRing_r, shell), nullptr, 0);
}

void GiveBox(Call& c, Rectangle box) {
  const auto [west, south, east, north] = box;
  const std::array ring{west, south, west, north, east, north, east, south, west, south};
  c.Give(PolygonOf(c, c.Run(GEOSCoordSeq_copyFromBuffer_r, ring.data(), ring.size() / 2, 0, 0)));
}

void Expand(Call& c) {
  const Rectangle box = c.BoxOf(c.Shape(0));
  const double by = c.Number(1);
  if (IsEmpty(c)) c.Give(c.Shape(0));
  if (!IsEmpty(c)) GiveBox(c, {box.west - by, box.south - by, box.east + by, box.north + by});
}

void Buffer(Call& c, int segments, int cap, int join, double mitre_limit) {
  constexpr int kMostSegments = 1000;
  if (segments < 1 || segments > kMostSegments) throw Error("quad_segs must be from 1 to {}", kMostSegments);
  c.Give(c.Make(GEOSBufferWithStyle_r, c.Shape(0), c.Number(1), segments, cap, join, mitre_limit));
}

// 'quad_segs=8 endcap=round join=round mitre_limit=5'
void BufferInStyle(Call& c) {
  constexpr std::array<std::string_view, 3> kCaps{"endcap=round", "endcap=flat", "endcap=square"};
  constexpr std::array<std::string_view, 3> kJoins{"join=round", "join=mitre", "join=bevel"};
  int segments = 8;
  int cap = GEOSBUF_CAP_ROUND;
  int join = GEOSBUF_JOIN_ROUND;
  double mitre_limit = 5;
  const std::string style = c.count() > 2 ? AsciiLower(c.Text(2)) : "";
  for (const std::string_view word : Split(style, " ")) {
    const auto choose = [&](const auto& names, int& choice) {
      const auto found = std::ranges::find(names, word);
      if (found != names.end()) choice = 1 + static_cast<int>(found - names.begin());
      return found != names.end();
    };
    const auto parse = [&](std::string_view key, auto& number) {
      const char* end = word.data() + word.size();
      return word.starts_with(key) && std::from_chars(word.data() + key.size(), end, number).ptr == end;
    };
    if (!choose(kCaps, cap) && !choose(kJoins, join) && !parse("quad_segs=", segments) &&
        !parse("mitre_limit=", mitre_limit))
      throw Error("the style '{}' is not known", word);
  }
  Buffer(c, segments, cap, join, mitre_limit);
}

void Segmentize(Call& c) {
  constexpr double kMostPoints = 1e7;
  if (!(c.Number(1) > 0 && c.Measure(GEOSLength_r, c.Shape(0)) / c.Number(1) <= kMostPoints))
    throw Error("the length must be positive, and give at most {:.0f} points", kMostPoints);
  DeriveBy<GEOSDensify_r>(c);
}

void Move(Call& c, Transformer move) {
  struct State {
    Transformer move;
    bool has_failed = false;
  } state{std::move(move)};
  // NOLINTNEXTLINE(readability-non-const-parameter): both are written.
  const GEOSTransformXYCallback step = [](double* x, double* y, void* data) {
    auto& own = *static_cast<State*>(data);
    own.has_failed |= !own.move(*x, *y);
    return 1;
  };
  const Geometry moved = c.Make(GEOSGeom_transformXY_r, c.Shape(0), step, &state);
  if (state.has_failed) throw Error("a point lies outside what the CRS can hold");
  c.Give(moved);
}

// x' = ax + by + e, and y' = cx + dy + f.
void Affine(Call& c, std::array<double, 6> m) {
  Move(c, [m](double& x, double& y) {
    std::tie(x, y) = std::pair((m[0] * x) + (m[1] * y) + m[4], (m[2] * x) + (m[3] * y) + m[5]);
    return true;
  });
}

void Rotate(Call& c) {
  const double cos = std::cos(c.Number(1));
  const double sin = std::sin(c.Number(1));
  Affine(c, {cos, -sin, sin, cos, 0, 0});
}

template <bool kIsLine>
void Closest(Call& c) {
  if (IsEmpty(c, 0) || IsEmpty(c, 1)) return;
  const Geometry line = c.Make(GEOSGeom_createLineString_r, c.Run(GEOSNearestPoints_r, c.Shape(0), c.Shape(1)));
  c.Give(c.Make(kIsLine ? GEOSGeom_clone_r : GEOSGeomGetStartPoint_r, line.get()));
}

// Calls `use` with the x and y of two points, unless one is empty.
template <typename Use>
void BetweenPoints(Call& c, Use use) {
  if (IsEmpty(c, 0) || IsEmpty(c, 1)) return;
  use(c.Measure(GEOSGeomGetX_r, c.Shape(0)), c.Measure(GEOSGeomGetY_r, c.Shape(0)),
      c.Measure(GEOSGeomGetX_r, c.Shape(1)), c.Measure(GEOSGeomGetY_r, c.Shape(1)));
}

void Azimuth(Call& c) {
  BetweenPoints(c, [&](double x1, double y1, double x2, double y2) {
    if (x1 != x2 || y1 != y2) c.Give(Lon360(std::atan2(x2 - x1, y2 - y1) / kRadians) * kRadians);
  });
}

void SpheroidDistance(Call& c) {
  BetweenPoints(c, [&](auto... xy) {
    if (const double metres = LoadProjections().GeodesicDistance(xy...); !std::isnan(metres)) c.Give(metres);
  });
}

template <int kClockwise>
void Orient(Call& c) {
  const Geometry copy = c.Make(GEOSGeom_clone_r, c.Shape(0));
  c.Run(GEOSOrientPolygons_r, copy.get(), kClockwise);
  c.Give(copy);
}

void InterpolatePoint(Call& c) {
  if (!(c.Number(1) >= 0 && c.Number(1) <= 1)) throw Error("the fraction must be from 0 to 1");
  DeriveBy<GEOSInterpolateNormalized_r>(c);
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {{"st_makeenvelope", "dddd", 'g'}, [](Call& c) { GiveBox(c, {c.Number(0), c.Number(1), c.Number(2), c.Number(3)}); }},
    {{"st_makeline", "gg", 'g'}, MakeLine},
    {{"st_makeline", "l", 'g'}, MakeLine},
    {{"st_makepolygon", "g", 'g'}, [](Call& c) { c.Give(PolygonOf(c, c.Run(GEOSCoordSeq_clone_r, c.Run(GEOSGeom_getCoordSeq_r, c.Shape(0))))); }},
    {{"st_collect", "gg", 'g'}, CollectParts},
    {{"st_collect", "l", 'g'}, CollectParts},
    {{"st_multi", "g", 'g'}, [](Call& c) { TypeOf(c) <= GEOS_POLYGON ? CollectParts(c) : c.Give(c.Shape(0)); }},
    {{"st_geomfromgeojson", "t", 'g'}, [](Call& c) { c.Give(c.ReadGeoJson(c.Text(0))); }},
    {{"st_asgeojson", "g", 't'}, [](Call& c) { c.Give(c.WriteGeoJson(c.Shape(0))); }},

    {{"st_x", "g", 'd'}, Coordinate<0>},
    {{"st_y", "g", 'd'}, Coordinate<1>},
    {{"st_z", "g", 'd'}, Coordinate<2>},
    {{"st_m", "g", 'd'}, Coordinate<3>},
    {{"st_xmin", "g", 'd'}, Side<&Rectangle::west>},
    {{"st_ymin", "g", 'd'}, Side<&Rectangle::south>},
    {{"st_xmax", "g", 'd'}, Side<&Rectangle::east>},
    {{"st_ymax", "g", 'd'}, Side<&Rectangle::north>},
    {{"st_geometrytype", "g", 't'}, [](Call& c) { c.Give("ST_" + c.TakeText(c.Run(GEOSGeomType_r, c.Shape(0)))); }},
    {{"st_dimension", "g", 'i'}, [](Call& c) { c.Give(std::max(0, c.Run(GEOSGeom_getDimensions_r, c.Shape(0)))); }},
    {{"st_coorddim", "g", 'i'}, Ask<GEOSGeom_getCoordinateDimension_r>},
    {{"st_npoints", "g", 'i'}, Ask<GEOSGetNumCoordinates_r>},
    {{"st_numpoints", "g", 'i'}, OnlyFor<GEOS_LINESTRING, Ask<GEOSGeomGetNumPoints_r>>},
    {{"st_numgeometries", "g", 'i'}, [](Call& c) { c.Give(IsEmpty(c) ? 0 : c.Run(GEOSGetNumGeometries_r, c.Shape(0))); }},
    {{"st_numinteriorrings", "g", 'i'}, OnlyFor<GEOS_POLYGON, Ask<GEOSGetNumInteriorRings_r>>},
    {{"st_geometryn", "gi", 'g'}, Nth<GEOSGetNumGeometries_r, GEOSGetGeometryN_r>},
    {{"st_interiorringn", "gi", 'g'}, OnlyFor<GEOS_POLYGON, Nth<GEOSGetNumInteriorRings_r, GEOSGetInteriorRingN_r>>},
    {{"st_exteriorring", "g", 'g'}, OnlyFor<GEOS_POLYGON, Ask<GEOSGetExteriorRing_r>>},
    {{"st_pointn", "gi", 'g'}, OnlyFor<GEOS_LINESTRING, NthPoint>},
    {{"st_startpoint", "g", 'g'}, OnlyFor<GEOS_LINESTRING, Derive<GEOSGeomGetStartPoint_r>>},
    {{"st_endpoint", "g", 'g'}, OnlyFor<GEOS_LINESTRING, Derive<GEOSGeomGetEndPoint_r>>},
    {{"st_isempty", "g", 'b'}, Ask<GEOSisEmpty_r>},
    {{"st_isvalid", "g", 'b'}, Ask<GEOSisValid_r>},
    {{"st_isvalidreason", "g", 't'}, [](Call& c) { c.Give(c.TakeText(c.Run(GEOSisValidReason_r, c.Shape(0)))); }},
    {{"st_issimple", "g", 'b'}, Ask<GEOSisSimple_r>},
    {{"st_isring", "g", 'b'}, Ask<GEOSisRing_r>},
    {{"st_isclosed", "g", 'b'}, [](Call& c) { TypeOf(c) == GEOS_LINESTRING || TypeOf(c) == GEOS_MULTILINESTRING ? Ask<GEOSisClosed_r>(c) : c.Give(!IsEmpty(c)); }},

    {{"st_intersects", "gg", 'b'}, Symmetric<kIntersects>},
    {{"st_disjoint", "gg", 'b'}, Symmetric<kIntersects, false>},
    {{"st_contains", "gg", 'b'}, Directed<kContains, 0>},
    {{"st_within", "gg", 'b'}, Directed<kContains, 1>},
    {{"st_covers", "gg", 'b'}, Directed<kCovers, 0>},
    {{"st_coveredby", "gg", 'b'}, Directed<kCovers, 1>},
    {{"st_touches", "gg", 'b'}, Symmetric<Holds<GEOSTouches_r, GEOSPreparedTouches_r>>},
    {{"st_overlaps", "gg", 'b'}, Symmetric<Holds<GEOSOverlaps_r, GEOSPreparedOverlaps_r>>},
    {{"st_crosses", "gg", 'b'}, Symmetric<Holds<GEOSCrosses_r, GEOSPreparedCrosses_r>>},
    {{"st_containsproperly", "gg", 'b'}, [](Call& c) { c.Give(c.Run(GEOSRelatePattern_r, c.Shape(0), c.Shape(1), "T**FF*FF*")); }},
    {{"st_equals", "gg", 'b'}, [](Call& c) { c.Give(c.Run(GEOSEquals_r, c.Shape(0), c.Shape(1))); }},
    {{"st_relate", "gg", 't'}, [](Call& c) { c.Give(c.TakeText(c.Run(GEOSRelate_r, c.Shape(0), c.Shape(1)))); }},
    {{"st_relate", "ggt", 'b'}, [](Call& c) { c.Give(c.Run(GEOSRelatePattern_r, c.Shape(0), c.Shape(1), std::string(c.Text(2)).c_str())); }},
    {{"st_dwithin", "ggd", 'b'}, IsNear},

    {{"st_area", "g", 'd'}, [](Call& c) { c.Give(c.Measure(GEOSArea_r, c.Shape(0))); }},
    {{"st_length", "g", 'd'}, [](Call& c) { c.Give(LengthOf(c, c.Shape(0), GEOS_LINESTRING)); }},
    {{"st_perimeter", "g", 'd'}, [](Call& c) { c.Give(LengthOf(c, c.Shape(0), GEOS_POLYGON)); }},
    {{"st_distance", "gg", 'd'}, MeasureApart<GEOSDistance_r>},
    {{"st_hausdorffdistance", "gg", 'd'}, MeasureApart<GEOSHausdorffDistance_r>},
    {{"st_frechetdistance", "gg", 'd'}, MeasureApart<GEOSFrechetDistance_r>},
    {{"st_distancespheroid", "gg", 'd'}, SpheroidDistance},
    {{"st_azimuth", "gg", 'd'}, Azimuth},
    {{"st_closestpoint", "gg", 'g'}, Closest<false>},
    {{"st_shortestline", "gg", 'g'}, Closest<true>},
    {{"st_lineinterpolatepoint", "gd", 'g'}, InterpolatePoint},
    {{"st_linelocatepoint", "gg", 'd'}, [](Call& c) { c.Give(c.Run(GEOSProjectNormalized_r, c.Shape(0), c.Shape(1))); }},

    {{"st_intersection", "gg", 'g'}, Overlay<GEOSIntersection_r>},
    {{"st_difference", "gg", 'g'}, Overlay<GEOSDifference_r>},
    {{"st_symdifference", "gg", 'g'}, Overlay<GEOSSymDifference_r>},
    {{"st_union_pair", "gg", 'g'}, Overlay<GEOSUnion_r>},
    {{"st_unaryunion", "g", 'g'}, Derive<GEOSUnaryUnion_r>},

    {{"st_buffer", "gd", 'g'}, BufferInStyle},
    {{"st_buffer", "gdt", 'g'}, BufferInStyle},
    {{"st_buffer", "gdi", 'g'}, [](Call& c) { Buffer(c, c.Integer(2), GEOSBUF_CAP_ROUND, GEOSBUF_JOIN_ROUND, 5); }},
    {{"st_simplify", "gd", 'g'}, DeriveBy<GEOSSimplify_r>},
    {{"st_simplifypreservetopology", "gd", 'g'}, DeriveBy<GEOSTopologyPreserveSimplify_r>},
    {{"st_segmentize", "gd", 'g'}, Segmentize},
    {{"st_reduceprecision", "gd", 'g'}, [](Call& c) { c.Give(c.Make(GEOSGeom_setPrecision_r, c.Shape(0), c.Number(1), 0)); }},
    {{"st_removerepeatedpoints", "g", 'g'}, [](Call& c) { c.Give(c.Make(GEOSRemoveRepeatedPoints_r, c.Shape(0), 0.0)); }},
    {{"st_envelope", "g", 'g'}, Derive<GEOSEnvelope_r>},
    {{"st_expand", "gd", 'g'}, Expand},
    {{"st_orientedenvelope", "g", 'g'}, Derive<GEOSMinimumRotatedRectangle_r>},
    {{"st_boundary", "g", 'g'}, Derive<GEOSBoundary_r>},
    {{"st_centroid", "g", 'g'}, Derive<GEOSGetCentroid_r>},
    {{"st_pointonsurface", "g", 'g'}, Derive<GEOSPointOnSurface_r>},
    {{"st_convexhull", "g", 'g'}, Derive<GEOSConvexHull_r>},
    {{"st_concavehull", "gd", 'g'}, [](Call& c) { c.Give(c.Make(GEOSConcaveHull_r, c.Shape(0), c.Number(1), 0)); }},
    {{"st_delaunaytriangles", "g", 'g'}, [](Call& c) { c.Give(c.Make(GEOSDelaunayTriangulation_r, c.Shape(0), 0.0, 0)); }},
    {{"st_voronoipolygons", "g", 'g'}, [](Call& c) { c.Give(c.Make(GEOSVoronoiDiagram_r, c.Shape(0), nullptr, 0.0, 0)); }},
    {{"st_makevalid", "g", 'g'}, Derive<GEOSMakeValid_r>},
    {{"st_linemerge", "g", 'g'}, Derive<GEOSLineMerge_r>},
    {{"st_reverse", "g", 'g'}, Derive<GEOSReverse_r>},
    {{"st_normalize", "g", 'g'}, [](Call& c) { const auto parts = c.Parts(); c.Run(GEOSNormalize_r, parts[0].get()); c.Give(parts[0]); }},
    {{"st_forcepolygoncw", "g", 'g'}, Orient<1>},
    {{"st_forcepolygonccw", "g", 'g'}, Orient<0>},

    {{"st_translate", "gdd", 'g'}, [](Call& c) { Affine(c, {1, 0, 0, 1, c.Number(1), c.Number(2)}); }},
    {{"st_scale", "gdd", 'g'}, [](Call& c) { Affine(c, {c.Number(1), 0, 0, c.Number(2), 0, 0}); }},
    {{"st_rotate", "gd", 'g'}, Rotate},
    {{"st_flipcoordinates", "g", 'g'}, [](Call& c) { Affine(c, {0, 1, 1, 0, 0, 0}); }},
    {{"st_affine", "gdddddd", 'g'}, [](Call& c) { Affine(c, {c.Number(1), c.Number(2), c.Number(3), c.Number(4), c.Number(5), c.Number(6)}); }},
    {{"st_transform", "gtt", 'g'}, [](Call& c) { Move(c, c.TransformerOf(1)); }},
});
// clang-format on

}  // namespace

std::span<const Function> Functions() { return kFunctions; }

}  // namespace beacon::geo
