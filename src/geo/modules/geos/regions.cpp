#include "geo/modules/geos/regions.h"

#include <algorithm>
#include <map>

#include "geo/modules/geos/context.h"

namespace beacon::geo {
namespace {

// A raster lies over all the regions. In a run of its pixels that no edge touches, all points have one answer, so GEOS
// is asked once for each such run, and otherwise only near an edge.
class RasterRegions final : public Regions {
 public:
  RasterRegions(std::span<const std::string_view> geometries, bool with_boundaries, IsCancelled is_cancelled)
      : context_(std::move(is_cancelled)),
        holds_(with_boundaries ? GEOSPreparedIntersectsXY_r : GEOSPreparedContainsXY_r),
        tree_(context_.Make(GEOSSTRtree_create_r, 10)) {
    regions_.reserve(geometries.size());  // The tree points into it.
    for (uint32_t number = 0; number < geometries.size(); ++number) {
      if (!geometries[number].empty()) Add(number, context_.Read(geometries[number]));
    }
    for (const Region& region : regions_)
      context_.ForEachPath(region.geometry.get(), [&](std::span<const double> xy) { Draw(xy); });
    for (size_t i = 0; i < pixels_.size(); ++i) {
      if (pixels_[i] == kOnEdge) continue;
      if (i % kSide == 0 || pixels_[i - 1] == kOnEdge) sets_of_runs_.push_back(kNotAsked);
      pixels_[i] = sets_of_runs_.size() - 1;
    }
    members_.push_back(&set_numbers_.try_emplace({}, 0).first->first);
  }

  uint32_t SetAt(double x, double y) override {
    if (!(x >= whole_.west && x <= whole_.east && y >= whole_.south && y <= whole_.north)) return 0;
    const uint32_t run = pixels_[(Pixel(Row(y)) * kSide) + Pixel(Column(x))];
    if (run == kOnEdge) return Ask(x, y);
    if (sets_of_runs_[run] == kNotAsked) sets_of_runs_[run] = Ask(x, y);
    return sets_of_runs_[run];
  }

  std::span<const uint32_t> MembersOf(uint32_t set) const override { return *members_[set]; }
  Rectangle box() const override { return whole_; }

 private:
  static constexpr size_t kSide = 1024;
  static constexpr uint32_t kOnEdge = UINT32_MAX;
  static constexpr uint32_t kNotAsked = UINT32_MAX;

  struct Region {
    uint32_t number;
    Geometry geometry;
    Prepared prepared;
  };

  void Add(uint32_t number, Geometry geometry) {
    const Rectangle box = context_.BoxOf(geometry.get());
    if (!(box.west <= box.east)) return;
    whole_ = {std::min(whole_.west, box.west), std::min(whole_.south, box.south), std::max(whole_.east, box.east),
              std::max(whole_.north, box.north)};
    Prepared prepared = context_.Make(GEOSPrepare_r, geometry.get());
    Region& region = regions_.emplace_back(number, std::move(geometry), std::move(prepared));
    GEOSSTRtree_insert_r(context_.handle(), tree_.get(), region.geometry.get(), &region);
  }

  double Column(double x) const { return (x - whole_.west) / (whole_.east - whole_.west) * kSide; }
  double Row(double y) const { return (y - whole_.south) / (whole_.north - whole_.south) * kSide; }
  static size_t Pixel(double place) { return place > 0 ? static_cast<size_t>(std::min<double>(place, kSide - 1)) : 0; }

  // Marks the box of each piece of each edge, the pieces being at most a pixel long.
  void Draw(std::span<const double> xy) {
    constexpr double kSlack = 1e-3;
    for (size_t i = 0; i < xy.size(); i += 2) {
      context_.CheckCancelled();
      const size_t next = std::min(i + 2, xy.size() - 2);
      const double x = Column(xy[i]);
      const double y = Row(xy[i + 1]);
      const double width = Column(xy[next]) - x;
      const double height = Row(xy[next + 1]) - y;
      const size_t pieces = 1 + Pixel(std::fmax(std::abs(width), std::abs(height)));
      for (size_t piece = 0; piece < pieces; ++piece) {
        const double from = static_cast<double>(piece) / static_cast<double>(pieces);
        const double to = static_cast<double>(piece + 1) / static_cast<double>(pieces);
        const auto [left, right] = std::minmax({x + (width * from), x + (width * to)});
        const auto [bottom, top] = std::minmax({y + (height * from), y + (height * to)});
        for (size_t row = Pixel(bottom - kSlack); row <= Pixel(top + kSlack); ++row) {
          for (size_t column = Pixel(left - kSlack); column <= Pixel(right + kSlack); ++column)
            pixels_[(row * kSide) + column] = kOnEdge;
        }
      }
    }
  }

  uint32_t Ask(double x, double y) {
    candidates_.clear();
    const GEOSQueryCallback add = [](void* region, void* self) {
      static_cast<RasterRegions*>(self)->candidates_.push_back(static_cast<const Region*>(region));
    };
    GEOSSTRtree_query_r(context_.handle(), tree_.get(), context_.Make(GEOSGeom_createPointFromXY_r, x, y).get(), add,
                        this);
    found_.clear();
    for (const Region* region : candidates_) {
      if (context_.Run(holds_, region->prepared.get(), x, y) == 1) found_.push_back(region->number);
    }
    std::ranges::sort(found_);
    const auto [set, is_new] = set_numbers_.try_emplace(found_, members_.size());
    if (is_new) members_.push_back(&set->first);
    return set->second;
  }

  Context context_;
  decltype(&GEOSPreparedContainsXY_r) holds_;
  std::vector<Region> regions_;
  Context::Owned<GEOSSTRtree> tree_;
  Rectangle whole_;

  std::vector<uint32_t> pixels_ = std::vector<uint32_t>(kSide * kSide);  // The number of each one's run.
  std::vector<uint32_t> sets_of_runs_;
  std::map<std::vector<uint32_t>, uint32_t> set_numbers_;
  std::vector<const std::vector<uint32_t>*> members_;
  std::vector<const Region*> candidates_;
  std::vector<uint32_t> found_;
};

}  // namespace

std::unique_ptr<Regions> IndexRegions(std::span<const std::string_view> geometries, bool with_boundaries,
                                      IsCancelled is_cancelled) {
  return std::make_unique<RasterRegions>(geometries, with_boundaries, std::move(is_cancelled));
}

}  // namespace beacon::geo
