#include <numeric>

#include "array/block_cache.h"
#include "scan/index/value_range.h"
#include "scan/source.h"
#include "storage/memory_file.h"
#include "targets.h"

namespace beacon::fuzz {
namespace {

class InputStore final : public Store {
 public:
  explicit InputStore(const Files& files) : files_(files) {}

  std::optional<FileInfo> Stat(const std::string& path) const override {
    if (files_.contains(path)) return FileInfo{path, files_.at(path).size()};
    const auto next = files_.lower_bound(path + '/');
    if (next == files_.end() || !next->first.starts_with(path + '/')) return std::nullopt;
    return FileInfo{.path = path, .is_folder = true};
  }

  std::vector<FileInfo> List(const std::string& folder, const ParallelFor& /*parallel*/) const override {
    std::vector<FileInfo> entries;
    for (const auto& [name, bytes] : files_) {
      const std::string path = name.substr(0, name.find('/', folder.size() + 1));
      const bool is_new =
          name.starts_with(folder + '/') && !path.ends_with('/') && (entries.empty() || entries.back().path != path);
      if (is_new) entries.push_back(Stat(path).value());
    }
    return entries;
  }

  std::string Resolve(const std::string& path) const override { return path; }

  std::shared_ptr<File> Open(const FileInfo& info) const override {
    if (!files_.contains(info.path)) throw Error("no such file");
    return std::make_shared<MemoryFile>(info.path, Buffer(AsBytes(files_.at(info.path))));
  }

  std::unique_ptr<Draft> Create(const std::string& /*path*/) const override { throw Error("it is read-only"); }
  void Remove(const std::string& /*path*/) const override { throw Error("it is read-only"); }

 private:
  const Files& files_;
};

class OneThread final : public Runtime {
 public:
  size_t threads() const override { return 1; }
  uint64_t memory_limit() const override { return 256 << 20; }
  void RunParallel(size_t /*copies*/, const std::function<void()>& work) override { work(); }
  void CheckCancelled() const override {}
  void Reserve(uint64_t /*bytes*/) override {}
  void Release(uint64_t /*bytes*/) override {}
  void Notify(const std::string& /*notice*/) override {}
};

// A few bytes may rightly declare any number of cells, so only the first pieces are read.
void ReadColumn(const Table& table, const ColumnInfo& column, ReadContext& reading) try {
  const bool is_variable = column.kind == ColumnKind::kVariable;
  if (!is_variable && !column.problem.empty()) return;
  Field field = is_variable ? table.VariableField(column.owner) : table.FieldOf(column);
  if (is_variable) field.axes.resize(table.axes().placements[column.owner].axes.size());
  const bool is_vast = field.array && CellCount(field.array->chunk_shape()) * field.array->element_size() > (16 << 20);
  if (!field.encoding.problem.empty() || is_vast) return;
  ReadRanges(field, reading, [pieces = 0]() mutable {
    if (++pieces > 8) throw Error("enough");
  });
} catch (const Error&) {
  return;
}

}  // namespace

void ReadArrays(std::string_view format, const Files& files) {
  constexpr size_t kMostDatasets = 4;
  const Source source{.store = std::make_shared<InputStore>(files),
                      .format = &*std::ranges::find(Formats(), format, &Format::name),
                      .paths = {"input"}};
  OneThread runtime;
  BlockCache cache(1 << 20, 1 << 20);
  ReadContext reading(&cache);
  const Listing listing = source.ListDatasets(runtime);
  for (size_t i = 0; i < std::min(listing.files.size(), kMostDatasets); ++i) {
    const std::shared_ptr<const Table> table = source.Open(listing.files[i], listing.MemberOf(i));
    for (const ColumnInfo& column : table->Columns()) ReadColumn(*table, column, reading);
  }
}

}  // namespace beacon::fuzz
