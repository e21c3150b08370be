#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "scan/tile.h"

// Groups by position. Keys that share an axis form a factor, whose distinct values have ids from 0. Factors lie on
// different axes, so the groups are the product of the factors' ids, and a cell's group follows from its indexes.
namespace beacon {

inline constexpr uint32_t kNoId = UINT32_MAX;
inline constexpr uint64_t kNoGroup = UINT64_MAX;

// One factor's id for each place that a file's filters leave on the factor's axes. Files with equal keys share it.
struct KeyMap {
  std::vector<size_t> axes;  // Ascending.
  Selection places;          // One set for each of the axes.
  std::shared_ptr<const Array> ids;
};

struct GroupSpace {
  Shape sizes;  // The number of ids of each factor.
  // By file, then by factor. Null for a file in which no row passes.
  std::vector<std::shared_ptr<const KeyMap>> maps;

  uint64_t group_count() const { return CellCount(sizes); }
};

// Consecutive rows that are all in one group, or each in the group after that of the row before.
struct Segment {
  uint64_t row;
  uint64_t length;
  uint64_t group;
  bool steps;
};

// Cuts tiles into segments. For one thread.
class Segmenter {
 public:
  // No segment will span a multiple of `stripe` groups. `space` must outlive this.
  explicit Segmenter(const GroupSpace& space, uint64_t stripe = kNoGroup)
      : space_(space), strides_(StridesOf(space.sizes)), stripe_(stripe), factors_(space.sizes.size()) {}

  void StartTile(const Tile& tile);

  // The segments of some rows of the tile, which are numbered from `first_row`. Valid until the next call.
  std::span<const Segment> Within(uint64_t first_row, uint64_t count);

 private:
  struct Factor {
    const KeyMap* map = nullptr;
    Selection ranks;
    Block block;
    const uint32_t* ids = nullptr;  // Of the tile's places.
    Broadcast broadcast;
    // The ids as segments, cut after each `run_length` places; `first_of_run` indexes them.
    uint64_t run_length = 0;
    std::vector<Segment> pieces;
    std::vector<size_t> first_of_run;
  };

  void LoadIds(const Tile& tile, const KeyMap& map, Factor& factor);
  static void CutIntoPieces(Factor& factor, uint64_t run_length);
  void AddRun(uint64_t row, uint64_t base, const Factor& factor, size_t run, uint64_t stride);
  void Add(Segment segment);

  const GroupSpace& space_;
  Shape strides_;
  uint64_t stripe_;
  ReadContext reading_;
  std::vector<Factor> factors_;
  std::vector<uint64_t> bases_;
  std::vector<Segment> segments_;
  std::vector<Segment> within_;
};

}  // namespace beacon
