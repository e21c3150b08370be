#include "storage/remote/range_cache.h"

#include <gtest/gtest.h>

#include <random>

namespace beacon {
namespace {

TEST(RangeCache, ExtentsHoldTheirOffsetAndNeverOverlap) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  RangeCache cache(1 << 30);
  std::map<uint64_t, uint64_t> ends;
  for (int i = 0; i < 2000; ++i) {
    const ByteRange wanted{random() % 100'000, 1 + (random() % 200)};
    const uint64_t offset = wanted.offset + (random() % wanted.size);
    const RangeCache::Claim claim = cache.Find("a", offset, wanted);
    ASSERT_LE(claim.extent->range.offset, offset);
    ASSERT_LT(offset, claim.extent->end());
    ASSERT_EQ(claim.is_new, ends.emplace(claim.extent->range.offset, claim.extent->end()).second);
  }
  uint64_t last_end = 0;
  for (const auto& [begin, end] : ends) EXPECT_LE(std::exchange(last_end, end), begin);
}

TEST(RangeCache, TheLeastRecentlyUsedGoesFirst) {
  RangeCache cache(25'000);
  const auto is_new = [&](const char* object) { return cache.Find(object, 0, {0, 10'000}).is_new; };
  EXPECT_TRUE(is_new("a"));
  EXPECT_TRUE(is_new("b"));
  EXPECT_FALSE(is_new("a"));
  EXPECT_TRUE(is_new("c"));
  EXPECT_FALSE(is_new("a"));
  EXPECT_TRUE(is_new("b"));
}

}  // namespace
}  // namespace beacon
