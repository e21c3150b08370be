#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/module.h"
#include "geo/sphere.h"

// What the modules on GEOS and PROJ offer. A geometry is little-endian ISO WKB.
namespace beacon::geo {

struct Datum {
  double number = 0;
  std::string_view bytes;
  std::vector<std::string_view> list;
  bool is_unchanged = false;  // Since the call before.
};

struct Signature {
  std::string_view name;
  // A letter each: g geometry, l list of geometries, d double, i integer, t text, b boolean.
  std::string_view arguments;
  char result;
};

// One function, for one thread.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Null for NULL. Valid until the next call.
  virtual const Datum* Evaluate(std::span<const Datum> arguments) = 0;
};

// Tells which of many geometries hold each of many points. For one thread at a time.
class Regions {
 public:
  virtual ~Regions() = default;

  // The number of the set of those that hold the point; 0 for the empty set.
  virtual uint32_t SetAt(double x, double y) = 0;
  virtual std::span<const uint32_t> MembersOf(uint32_t set) const = 0;
  virtual Rectangle box() const = 0;
};

using IsCancelled = std::function<bool()>;

class Geometries {
 public:
  virtual ~Geometries() = default;

  virtual std::span<const Signature> signatures() const = 0;
  virtual std::unique_ptr<Evaluator> NewEvaluator(size_t function, IsCancelled is_cancelled) const = 0;
  // An empty string is in no set.
  virtual std::unique_ptr<Regions> NewRegions(std::span<const std::string_view> geometries, bool with_boundaries,
                                              IsCancelled is_cancelled) const = 0;
};

// For one thread. Longitude comes first in every CRS. False if the point has no place in the target.
using Transformer = std::function<bool(double& x, double& y)>;

class Projections {
 public:
  virtual ~Projections() = default;

  // Each throws if a CRS is not known.
  virtual Transformer NewTransformer(const std::string& from, const std::string& to) const = 0;
  virtual std::string ProjJson(const std::string& crs) const = 0;

  // In metres, on WGS 84.
  virtual double GeodesicDistance(double lon1, double lat1, double lon2, double lat2) const = 0;
};

}  // namespace beacon::geo

extern "C" [[gnu::visibility("default")]] const beacon::geo::Geometries* BeaconGeometries();
extern "C" [[gnu::visibility("default")]] const beacon::geo::Projections* BeaconProjections();

namespace beacon::geo {

inline const Geometries& LoadGeometries() {
  static const Geometries* loaded = ModuleFunction<decltype(BeaconGeometries)>("geos", "BeaconGeometries")();
  return *loaded;
}

inline const Projections& LoadProjections() {
  static const Projections* loaded = ModuleFunction<decltype(BeaconProjections)>("proj", "BeaconProjections")();
  return *loaded;
}

}  // namespace beacon::geo
