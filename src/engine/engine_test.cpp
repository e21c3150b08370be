#include "engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <thread>

#include "duckdb/common/arrow/arrow.hpp"  // Only the structs of the Arrow C interface.

namespace beacon {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

template <typename Struct>
struct Owned : Struct {
  Owned() : Struct() {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

class Result {
 public:
  Result(Session& session, std::string_view sql) {
    session.QueryArrow(sql, stream_);
    EXPECT_EQ(stream_.get_schema(&stream_, &schema_), 0) << error();
  }

  const ArrowSchema& schema() const { return schema_; }
  const ArrowSchema& field(size_t i) const { return *schema_.children[i]; }
  int Next(ArrowArray& batch) { return stream_.get_next(&stream_, &batch); }
  std::string error() { return stream_.get_last_error(&stream_); }

  // Visits the first column of every batch, and returns the stream's status.
  template <typename Visit>
  int Read(Visit visit) {
    while (true) {
      Owned<ArrowArray> batch;
      if (const int status = Next(batch); status != 0 || batch.release == nullptr) return status;
      visit(*batch.children[0]);
    }
  }

  std::vector<int64_t> Integers() {
    std::vector<int64_t> numbers;
    const int status = Read([&](const ArrowArray& column) {
      const auto* values = static_cast<const int64_t*>(column.buffers[1]);
      numbers.insert(numbers.end(), values, values + column.length);
    });
    EXPECT_EQ(status, 0) << error();
    return numbers;
  }

  std::vector<std::string> Strings() {
    std::vector<std::string> strings;
    const int status = Read([&](const ArrowArray& column) {
      const auto* offsets = static_cast<const int32_t*>(column.buffers[1]);
      const auto* text = static_cast<const char*>(column.buffers[2]);
      for (int64_t i = 0; i < column.length; ++i) strings.emplace_back(text + offsets[i], text + offsets[i + 1]);
    });
    EXPECT_EQ(status, 0) << error();
    return strings;
  }

 private:
  Owned<ArrowArrayStream> stream_;
  Owned<ArrowSchema> schema_;
};

std::map<std::string, std::string> MetadataOf(const ArrowSchema& field) {
  const char* next = field.metadata;
  const auto take_length = [&] {
    int32_t length = 0;
    std::memcpy(&length, std::exchange(next, next + sizeof length), sizeof length);
    return length;
  };
  const auto take_text = [&] {
    const int32_t length = take_length();
    return std::string(std::exchange(next, next + length), length);
  };
  std::map<std::string, std::string> metadata;
  for (int32_t pairs = next == nullptr ? 0 : take_length(); pairs > 0; --pairs) {
    const std::string key = take_text();
    metadata[key] = take_text();
  }
  return metadata;
}

constexpr std::string_view kEndless = "SELECT * FROM range(1000000000000000)";

class SessionTest : public ::testing::Test {
 protected:
  Engine engine{{.threads = 4, .memory_limit = uint64_t{128} << 20}};
  Session session{engine};
};

TEST_F(SessionTest, StreamsTheLastStatementInOrder) {
  const std::vector<int64_t> numbers =
      Result(session, "CREATE TABLE t AS FROM range(3000000); SELECT 'dropped'; SELECT * FROM t").Integers();
  ASSERT_EQ(numbers.size(), 3'000'000U);
  for (size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(numbers[i], static_cast<int64_t>(i));
}

TEST_F(SessionTest, GivesTheSchemaOfAnEmptyResult) {
  Result result(session, "SELECT 1.5::FLOAT AS T, now() AS t LIMIT 0");
  EXPECT_STREQ(result.field(0).name, "T");
  EXPECT_STREQ(result.field(0).format, "f");
  EXPECT_STREQ(result.field(1).name, "t");
  EXPECT_STREQ(result.field(1).format, "tsu:UTC");
  EXPECT_THAT(result.Integers(), ElementsAre());
}

TEST_F(SessionTest, StatementWithoutRowsHasNoColumns) {
  EXPECT_EQ(Result(session, "CREATE TABLE t AS SELECT 5::BIGINT").schema().n_children, 0);
  EXPECT_THAT(Result(session, "FROM t").Integers(), ElementsAre(5));
}

TEST_F(SessionTest, ModelTimeLeavesAsText) {
  Result result(session, "SELECT t, [t] FROM (SELECT '2000-2-30'::MODEL_TIMESTAMP AS t)");
  EXPECT_STREQ(result.field(0).format, "u");
  EXPECT_STREQ(result.field(1).children[0]->format, "u");
  EXPECT_THAT(result.Strings(), ElementsAre("2000-02-30 00:00:00"));
}

TEST_F(SessionTest, GeometryLeavesAsGeoArrowWithItsCrs) {
  Result result(session, "SELECT 'POINT (4 52)'::GEOMETRY('OGC:CRS84') AS g");
  auto metadata = MetadataOf(result.field(0));
  EXPECT_EQ(metadata["ARROW:extension:name"], "geoarrow.wkb");
  EXPECT_THAT(metadata["ARROW:extension:metadata"], HasSubstr("CRS84"));
  const std::string wkb = result.Strings().at(0);
  ASSERT_EQ(wkb.size(), 21U);
  double y = 0;
  std::memcpy(&y, &wkb[13], sizeof y);
  EXPECT_EQ(y, 52);
}

TEST_F(SessionTest, ReleasingAStreamStopsItsQuery) {
  {
    Result endless(session, kEndless);
    Owned<ArrowArray> batch;
    ASSERT_EQ(endless.Next(batch), 0);
    EXPECT_THAT([&] { Result(session, "SELECT 1"); }, ThrowsMessage<Error>(HasSubstr("still running")));
  }
  EXPECT_THAT(Result(session, "SELECT 7::BIGINT").Integers(), ElementsAre(7));
}

TEST_F(SessionTest, LateErrorFailsTheStream) {
  Result result(session, "SELECT CASE WHEN range < 1000000 THEN range ELSE error('too far') END FROM range(2000000)");
  EXPECT_EQ(result.Read([](const ArrowArray&) {}), EIO);
  EXPECT_THAT(result.error(), HasSubstr("too far"));
  Owned<ArrowArray> batch;
  EXPECT_EQ(result.Next(batch), EIO);
}

TEST_F(SessionTest, CancelStopsAStreamFromAnotherThread) {
  Result endless(session, kEndless);
  const std::jthread canceller([&] { session.Cancel(); });
  EXPECT_EQ(endless.Read([](const ArrowArray&) {}), ECANCELED);
}

TEST_F(SessionTest, ReportsProgressAndSurvivesCancellation) {
  Result(session, "CREATE TABLE t AS FROM range(1000000)").Integers();
  bool has_cancelled = false;
  Session watched(engine, {.on_progress = [&](double fraction) {
                    if (fraction > 0 && !std::exchange(has_cancelled, true)) watched.Cancel();
                  }});
  EXPECT_THROW(Result(watched, "SELECT sum(hash(a.range, b.range)) FROM t AS a, t AS b"), Cancelled);
  EXPECT_THAT(Result(watched, "SELECT 7::BIGINT").Integers(), ElementsAre(7));
}

TEST_F(SessionTest, SessionsShareTablesAndOutliveErrors) {
  EXPECT_THROW(Result(session, "CREATE TABLE t AS SELECT 5::BIGINT; SELECT nothing"), Error);
  Session other(engine);
  EXPECT_THAT(Result(other, "FROM t").Integers(), ElementsAre(5));
  EXPECT_THAT(Result(session, "FROM t").Integers(), ElementsAre(5));
}

TEST(EngineTest, StreamOutlivesItsSessionAndEngine) {
  std::optional<Result> result;
  {
    const Engine engine;
    Session session(engine);
    result.emplace(session, "FROM range(500000)");
  }
  EXPECT_EQ(result->Integers().size(), 500'000U);
}

TEST(EngineTest, RefusesBadOptions) {
  EXPECT_THROW(Engine({.threads = 0}), Error);
  EXPECT_THROW(Engine({.root = "/dev/null"}), Error);
  EXPECT_THROW(EngineOptions::ParseSize("lots"), Error);
  EXPECT_EQ(EngineOptions::ParseSize("2KiB"), 2048U);
}

}  // namespace
}  // namespace beacon
