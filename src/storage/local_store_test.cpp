#include "storage/local_store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "common/error.h"
#include "storage/glob.h"

namespace beacon {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class LocalStoreTest : public testing::Test {
 protected:
  void SetUp() override {
    root = (fs::temp_directory_path() / "beacon-XXXXXX").string();
    ASSERT_NE(mkdtemp(root.data()), nullptr);
  }
  void TearDown() override { fs::remove_all(root); }

  void Write(const std::string& path, const std::string& content = "") const {
    fs::create_directories((fs::path(root) / path).parent_path());
    std::ofstream(fs::path(root) / path) << content;
  }

  std::vector<std::string> Expand(const std::vector<std::string>& paths) const {
    const DatasetFinder finder{.description = "data files",
                               .accepts_file = [](const FileInfo& file) { return file.path.ends_with(".nc"); },
                               .check_cancelled = [] {},
                               .folders = folders};
    std::vector<std::string> found;
    for (const FileInfo& file : ExpandPaths(LocalStore(root), paths, finder)) found.push_back(file.path);
    return found;
  }

  std::string root;
  std::optional<FolderDatasets> folders;
};

TEST_F(LocalStoreTest, RefusesAFileThatChangedAfterItWasListed) {
  Write("a.nc", "first");
  const LocalStore store(root);
  const auto file = store.Open(store.Stat("a.nc").value());
  std::array<uint8_t, 2> bytes{};
  file->Read(3, bytes);
  EXPECT_THAT(bytes, ElementsAre('s', 't'));
  EXPECT_THAT([&] { file->Read(4, bytes); }, ThrowsMessage<Error>(HasSubstr("truncated")));
  Write("a.nc", "second");
  EXPECT_THAT([&] { file->Read(0, bytes); }, ThrowsMessage<Error>(HasSubstr("changed")));
}

TEST_F(LocalStoreTest, ExpandsPatternsAndFolders) {
  for (const char* path : {"a.nc", "d/b.nc", "d/notes.txt", "d/._b.nc", "d/e/c.nc", "d/.git/x.nc", "[1].nc"})
    Write(path);
  EXPECT_THAT(Expand({"d"}), ElementsAre("d/b.nc", "d/e/c.nc"));
  EXPECT_THAT(Expand({"d/**"}), ElementsAre("d/b.nc", "d/e/c.nc"));
  EXPECT_THAT(Expand({"**/?.nc"}), ElementsAre("a.nc", "d/b.nc", "d/e/c.nc"));
  EXPECT_THAT(Expand({"*/*/[a-c].nc"}), ElementsAre("d/e/c.nc"));
  EXPECT_THAT(Expand({"{a,d/{b,z}}.nc"}), ElementsAre("a.nc", "d/b.nc"));
  EXPECT_THAT(Expand({"[1].nc"}), ElementsAre("[1].nc"));
  EXPECT_THAT(Expand({"d/e/", "./d//e/c.nc", "a.nc"}), ElementsAre("d/e/c.nc", "a.nc"));
  EXPECT_THAT(Expand({root + "/a*"}), ElementsAre(root + "/a.nc"));
  EXPECT_THAT([&] { Expand({"a.nc", "*.zarr"}); }, ThrowsMessage<Error>(HasSubstr("no files match '*.zarr'")));
}

TEST_F(LocalStoreTest, ReadsALinkedFolderOnce) {
  Write("data/2024/a.nc");
  Write("elsewhere/b.nc");
  fs::create_directory_symlink("2024", root + "/data/0-latest");
  fs::create_directory_symlink("..", root + "/data/2024/loop");
  fs::create_directory_symlink("../elsewhere", root + "/data/more");
  EXPECT_THAT(Expand({"data/**/*.nc"}), ElementsAre("data/2024/a.nc", "data/more/b.nc"));
}

TEST_F(LocalStoreTest, FindsAFolderDatasetOnceAndNeverListsItsChunks) {
  for (const char* path : {"s/entry", "s/g/entry", "s/g/v/entry", "s/g/v/chunks/x.nc", "s/plain/t/entry"}) Write(path);
  const LocalStore store(root);
  folders = {.is_entry = [](std::string_view path) { return BaseName(path) == "entry"; },
             .find_entry = [&](const std::string& folder) { return store.Stat(JoinPath(folder, "entry")); },
             .holds_chunks = [](const FileInfo& entry) { return entry.path.ends_with("v/entry"); }};
  EXPECT_THAT(Expand({"."}), ElementsAre("s/entry"));
  EXPECT_THAT(Expand({"**/entry"}), ElementsAre("s/entry"));
  EXPECT_THAT(Expand({"**/v/entry"}), ElementsAre("s/g/v/entry"));
  EXPECT_THAT(Expand({"s/g/v", "s/plain/t", "s"}), ElementsAre("s/plain/t/entry", "s/entry"));
  EXPECT_THAT([&] { Expand({"**/x.nc"}); }, ThrowsMessage<Error>(HasSubstr("no files match")));
}

}  // namespace
}  // namespace beacon
