#include "geo/modules/geos/call.h"
#include "geo/modules/geos/regions.h"

namespace beacon::geo {
namespace {

class GeosGeometries final : public Geometries {
 public:
  GeosGeometries() {
    for (const Function& function : Functions()) signatures_.push_back(function.signature);
  }

  std::span<const Signature> signatures() const override { return signatures_; }

  std::unique_ptr<Evaluator> NewEvaluator(size_t function, IsCancelled is_cancelled) const override {
    return std::make_unique<Call>(Functions()[function].body, std::move(is_cancelled));
  }

  std::unique_ptr<Regions> NewRegions(std::span<const std::string_view> geometries, bool with_boundaries,
                                      IsCancelled is_cancelled) const override {
    return IndexRegions(geometries, with_boundaries, std::move(is_cancelled));
  }

 private:
  std::vector<Signature> signatures_;
};

}  // namespace
}  // namespace beacon::geo

const beacon::geo::Geometries* BeaconGeometries() {
  static const beacon::geo::GeosGeometries geometries;
  return &geometries;
}
