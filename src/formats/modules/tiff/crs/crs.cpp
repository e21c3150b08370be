#include "formats/modules/tiff/crs/crs.h"

#include <cmath>
#include <deque>
#include <limits>
#include <mutex>

#include "common/error.h"
#include "formats/modules/tiff/crs/definition.h"
#include "geo/modules/proj/context.h"

namespace beacon::tiff {
namespace {

// For one thread at a time.
class Transformation {
 public:
  explicit Transformation(const std::string& crs) {
    PJ_CONTEXT* context = context_.get();
    const ProjObject source(proj_create(context, crs.c_str()));
    const auto to = [&](const ProjObject& target) -> ProjObject {
      if (!source || !target) return nullptr;
      const ProjObject operation(proj_create_crs_to_crs_from_pj(context, source.get(), target.get(), nullptr, nullptr));
      return ProjObject(operation ? proj_normalize_for_visualization(context, operation.get()) : nullptr);
    };
    operation_ = to(ProjObject(proj_create(context, "EPSG:4326")));
    // Another planet has only its own longitudes and latitudes.
    if (!operation_ && source) operation_ = to(ProjObject(proj_crs_get_geodetic_crs(context, source.get())));
    if (!operation_) throw Error("PROJ cannot turn its CRS into longitude and latitude");
  }

  void Apply(std::span<double> pairs) {
    constexpr size_t kStride = 2 * sizeof(double);
    const size_t count = pairs.size() / 2;
    proj_trans_generic(operation_.get(), PJ_FWD, pairs.data(), kStride, count, &pairs[1], kStride, count, nullptr, 0, 0,
                       nullptr, 0, 0);
    proj_errno_reset(operation_.get());
    std::ranges::replace_if(
        pairs, [](double value) { return std::isinf(value); }, std::numeric_limits<double>::quiet_NaN());
  }

 private:
  ProjContext context_ = MakeContext();
  ProjObject operation_;
};

class ProjCrs final : public Crs {
 public:
  explicit ProjCrs(GeoKeys keys) : keys_(std::move(keys)), name_(DefineCrs(keys_)) {}

  const GeoKeys& keys() const { return keys_; }
  const CrsName& name() const override { return name_; }

  void ToLonLat(std::span<double> pairs) const override {
    if (name_.text.empty()) throw Error("{}", name_.problem);
    std::unique_ptr<Transformation> transformation = TakeIdle();
    if (!transformation) transformation = std::make_unique<Transformation>(name_.text);
    transformation->Apply(pairs);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(transformation));
  }

 private:
  std::unique_ptr<Transformation> TakeIdle() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Transformation> transformation = std::move(idle_.back());
    idle_.pop_back();
    return transformation;
  }

  GeoKeys keys_;
  CrsName name_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Transformation>> idle_;
};

}  // namespace
}  // namespace beacon::tiff

// The files of a collection share few CRSs, and each takes milliseconds to set up.
void BeaconFindCrs(const beacon::tiff::GeoKeys& keys, std::shared_ptr<const beacon::tiff::Crs>& out) {
  using beacon::tiff::ProjCrs;
  constexpr size_t kMostKept = 64;
  static std::mutex mutex;
  // Never destroyed: at exit, PROJ's own statics may be gone first.
  static auto& recent = *new std::deque<std::shared_ptr<const ProjCrs>>();
  const std::scoped_lock lock(mutex);
  if (const auto found = std::ranges::find(recent, keys, &ProjCrs::keys); found != recent.end()) {
    out = *found;
    return;
  }
  out = recent.emplace_back(std::make_shared<ProjCrs>(keys));
  if (recent.size() > kMostKept) recent.pop_front();
}
