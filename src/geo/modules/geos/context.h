#pragma once

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include <memory>
#include <string>
#include <string_view>

#include "geo/geometry.h"

namespace beacon::geo {

// GEOS for one thread, with exceptions in place of its error codes.
class Context {
 public:
  struct Deleter {
    void operator()(GEOSGeometry* geometry) const { GEOSGeom_destroy_r(handle, geometry); }
    void operator()(const GEOSPreparedGeometry* prepared) const { GEOSPreparedGeom_destroy_r(handle, prepared); }
    void operator()(GEOSSTRtree* tree) const { GEOSSTRtree_destroy_r(handle, tree); }

    GEOSContextHandle_t handle = nullptr;
  };
  template <typename T>
  using Owned = std::unique_ptr<T, Deleter>;

  explicit Context(IsCancelled is_cancelled);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Calls a function of GEOS, and throws if that reports an error.
  template <typename Function, typename... Arguments>
  auto Run(Function function, Arguments... arguments) {
    const auto result = function(handle_, arguments...);
    if (!error_.empty()) ThrowError();
    return result;
  }

  // For one that makes an object.
  template <typename Function, typename... Arguments>
  auto Make(Function function, Arguments... arguments) {
    auto* made = Run(function, arguments...);
    return Owned<std::remove_pointer_t<decltype(made)>>(made, {handle_});
  }

  // For one that gives a number through its last argument.
  template <typename Function, typename... Arguments>
  double Measure(Function function, Arguments... arguments) {
    double value = 0;
    Run(function, arguments..., &value);
    return value;
  }

  Owned<GEOSGeometry> Read(std::string_view wkb);
  void Write(const GEOSGeometry* geometry, std::string& wkb);
  Owned<GEOSGeometry> ReadGeoJson(std::string_view text);
  std::string WriteGeoJson(const GEOSGeometry* geometry);
  std::string TakeText(char* text);
  Rectangle BoxOf(const GEOSGeometry* geometry);

  // Calls `visit` with the coordinates of each point, line and ring.
  void ForEachPath(const GEOSGeometry* geometry, const std::function<void(std::span<const double> xy)>& visit);

  void CheckCancelled() const;
  GEOSContextHandle_t handle() const { return handle_; }

 private:
  [[noreturn]] void ThrowError();

  IsCancelled is_cancelled_;
  std::string error_;
  GEOSContextHandle_t handle_;
  GEOSWKBReader* reader_;
  GEOSWKBWriter* writer_;
};

using Geometry = Context::Owned<GEOSGeometry>;
using Prepared = Context::Owned<const GEOSPreparedGeometry>;

}  // namespace beacon::geo
