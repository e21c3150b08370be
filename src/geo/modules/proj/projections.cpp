#include <geodesic.h>

#include "common/error.h"
#include "geo/geometry.h"
#include "geo/modules/proj/context.h"

namespace beacon::geo {
namespace {

ProjObject ParseCrs(PJ_CONTEXT* context, const std::string& text) {
  // PROJ would take any other word for part of a name, and guess.
  const bool is_definition = text.find_first_of(":+[{") != std::string::npos;
  const bool lacks_type = text.starts_with('+') && text.find("type=crs") == std::string::npos;
  ProjObject crs(is_definition ? proj_create(context, (lacks_type ? text + " +type=crs" : text).c_str()) : nullptr);
  if (!crs || proj_is_crs(crs.get()) == 0) throw Error("'{:.100}' is not a CRS such as 'EPSG:4326'", text);
  return crs;
}

class ProjProjections final : public Projections {
 public:
  Transformer NewTransformer(const std::string& from, const std::string& to) const override {
    struct State {
      ProjContext context = MakeContext();
      ProjObject operation;
    };
    const auto state = std::make_shared<State>();
    PJ_CONTEXT* context = state->context.get();
    const ProjObject operation(proj_create_crs_to_crs_from_pj(context, ParseCrs(context, from).get(),
                                                              ParseCrs(context, to).get(), nullptr, nullptr));
    if (operation) state->operation.reset(proj_normalize_for_visualization(context, operation.get()));
    if (!state->operation) throw Error("there is no transformation from '{:.100}' to '{:.100}'", from, to);
    return [state](double& x, double& y) {
      const PJ_COORD moved = proj_trans(state->operation.get(), PJ_FWD, proj_coord(x, y, 0, HUGE_VAL));
      x = moved.xy.x;
      y = moved.xy.y;
      return std::isfinite(x) && std::isfinite(y);
    };
  }

  std::string ProjJson(const std::string& crs) const override {
    const ProjContext context = MakeContext();
    const ProjObject parsed = ParseCrs(context.get(), crs);
    const std::array<const char*, 2> options{"MULTILINE=NO", nullptr};
    const char* json = proj_as_projjson(context.get(), parsed.get(), options.data());
    if (json == nullptr) throw Error("'{:.100}' cannot be written as PROJJSON", crs);
    return json;
  }

  double GeodesicDistance(double lon1, double lat1, double lon2, double lat2) const override {
    static const geod_geodesic wgs84 = [] {
      geod_geodesic ellipsoid{};
      geod_init(&ellipsoid, 6'378'137, 1 / 298.257223563);
      return ellipsoid;
    }();
    double metres = 0;
    geod_inverse(&wgs84, lat1, lon1, lat2, lon2, &metres, nullptr, nullptr);
    return metres;
  }
};

}  // namespace
}  // namespace beacon::geo

const beacon::geo::Projections* BeaconProjections() {
  static const beacon::geo::ProjProjections projections;
  return &projections;
}
