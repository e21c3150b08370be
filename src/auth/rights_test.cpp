#include "auth/rights.h"

#include <gtest/gtest.h>

#include "common/error.h"

namespace beacon {
namespace {

Rule Grant(const std::string& path) { return {false, Rule::Scope::kPath, path}; }
Rule Deny(const std::string& path) { return {true, Rule::Scope::kPath, path}; }

TEST(Rights, AStarStaysInItsFolderButTakesInZarrStores) {
  const Rights rights({Grant("argo/*")});
  EXPECT_TRUE(rights.MayRead("argo/a.nc"));
  EXPECT_TRUE(rights.MayRead("argo/a.zarr/v/c/0"));
  EXPECT_FALSE(rights.MayRead("argo/sub/a.nc"));
  EXPECT_FALSE(rights.MayRead("argo2/a.nc"));
}

TEST(Rights, ANamedFolderCoversWhatIsInIt) {
  const Rights rights({Grant("a/20??"), Grant("**/open/**/*.nc")});
  EXPECT_TRUE(rights.MayRead("a/2024/x/y.csv"));
  EXPECT_TRUE(rights.MayRead("open/y.nc"));
  EXPECT_TRUE(rights.MayRead("b/c/open/d/y.nc"));
  EXPECT_FALSE(rights.MayRead("b/c/open/d/y.csv"));
}

TEST(Rights, OnlyFoldersOnTheWayToAGrantCanBeEntered) {
  const Rights rights({Grant("a/b/*.nc")});
  EXPECT_TRUE(rights.MayEnter("a/b"));
  EXPECT_FALSE(rights.MayRead("a/b"));
  EXPECT_FALSE(rights.MayEnter("a/c"));
}

TEST(Rights, ADenyReachesEveryDepthAndTheOwner) {
  const Rights rights({Grant("**"), Deny("secret/*")});
  EXPECT_FALSE(rights.MayRead("secret/sub/a.nc"));
  EXPECT_FALSE(rights.AsOwner().MayRead("secret/a.nc"));
  EXPECT_TRUE(rights.MayRead("secret.nc"));
}

TEST(PathPattern, RefusesWhatWouldSilentlyMatchNothing) {
  for (const char* text : {"/data/a", "a/../b", "{a,b}/*", "a**", "", "./"}) EXPECT_THROW(PathPattern{text}, Error);
  EXPECT_EQ(PathPattern("./a//b/").text(), "a/b");
  EXPECT_EQ(PathPattern("s3://a//b/").text(), "s3://a/b");
}

}  // namespace
}  // namespace beacon
