#include "scan/tiler.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "scan/broadcast.h"

namespace beacon {
namespace {

std::vector<uint64_t> Indexes(const IndexSet& set) {
  std::vector<uint64_t> indexes;
  for (const IndexRange range : set.ranges()) {
    for (uint64_t i = range.begin; i < range.end; ++i) indexes.push_back(i);
  }
  return indexes;
}

TEST(Tiler, CoversTheSelectionOnceAndNeverSplitsAUnit) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int trial = 0; trial < 1000; ++trial) {
    Selection selection(2);
    for (uint64_t i = 0; i < 80; ++i) {
      if (random() % 3 != 0) selection[i % 2].Append({i / 2, (i / 2) + 1});
    }
    const TileShape shape{{1 + (random() % 7), 1 + (random() % 7)}, {1 + (random() % 4), 1 + (random() % 4)}};
    std::set<std::pair<uint64_t, uint64_t>> cells;
    std::set<std::pair<uint64_t, uint64_t>> finished_units;
    Tiler tiler(selection, shape);
    while (const auto tile = tiler.Next()) {
      std::set<std::pair<uint64_t, uint64_t>> units;
      for (const uint64_t y : Indexes((*tile)[0].Intersect(selection[0]))) {
        for (const uint64_t x : Indexes((*tile)[1].Intersect(selection[1]))) {
          ASSERT_TRUE(cells.emplace(y, x).second);
          units.emplace(y / shape.unit[0], x / shape.unit[1]);
        }
      }
      ASSERT_LE(units.size(), CellCount(shape.units));
      for (const auto& unit : units) ASSERT_TRUE(finished_units.insert(unit).second);
    }
    ASSERT_EQ(cells.size(), CellCount(ShapeOf(selection)));
  }
}

TEST(Tiler, StartsOnAGridWithTooManyTilesToList) {
  Tiler tiler(SelectAll({1ULL << 40, 1ULL << 20}), {{1, 10}, {1, 1}});
  EXPECT_EQ(tiler.Next(), (Selection{IndexSet({0, 1}), IndexSet({0, 10})}));
  EXPECT_EQ(tiler.Next(), (Selection{IndexSet({0, 1}), IndexSet({10, 20})}));
}

TEST(Broadcast, MapsEachRowToThePositionOnItsAxes) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int trial = 0; trial < 1000; ++trial) {
    Shape tile(random() % 5);
    std::vector<size_t> axes;
    for (size_t axis = 0; axis < tile.size(); ++axis) {
      tile[axis] = 1 + (random() % 4);
      if (random() % 2 == 0) axes.push_back(axis);
    }
    std::vector<uint32_t> expected;
    Shape position(tile.size());
    do {
      uint32_t& value = expected.emplace_back();
      for (const size_t axis : axes) value = (value * tile[axis]) + position[axis];
    } while (Advance(position, tile));

    const size_t first = random() % expected.size();
    expected.erase(expected.begin(), expected.begin() + static_cast<ptrdiff_t>(first));
    std::vector<uint32_t> values(expected.size());
    Broadcast(tile, axes).ValuesOf(first, values);
    ASSERT_EQ(values, expected);
  }
}

}  // namespace
}  // namespace beacon
