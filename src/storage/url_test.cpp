#include "storage/url.h"

#include <gtest/gtest.h>

namespace beacon {
namespace {

TEST(Url, EveryByteSurvivesEncoding) {
  std::string text;
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  EXPECT_EQ(PercentDecoded(PercentEncoded(text)), text);
  EXPECT_EQ(PercentDecoded("100% %zz %4"), "100% %zz %4");
}

TEST(Url, CredentialsAreLeftOutOfText) {
  EXPECT_EQ(WithoutCredentials("https://me:pw@host/a b.nc?X-Amz-Signature=1&b=2: denied"),
            "https://host/a b.nc: denied");
  EXPECT_EQ(WithoutCredentials("FROM 's3://id:se/cret@bucket/a', 'http://h/a?sig=1'"),
            "FROM 's3://bucket/a', 'http://h/a'");
}

TEST(Url, OtherPartsStay) {
  for (const char* text : {"s3://bucket/a@b?token=1", "https://host/a@b.nc?sst[0:1]&depth=5", "a :// b", "://"})
    EXPECT_EQ(WithoutCredentials(text), text);
}

}  // namespace
}  // namespace beacon
