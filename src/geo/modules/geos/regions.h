#pragma once

#include "geo/geometry.h"

namespace beacon::geo {

std::unique_ptr<Regions> IndexRegions(std::span<const std::string_view> geometries, bool with_boundaries,
                                      IsCancelled is_cancelled);

}  // namespace beacon::geo
