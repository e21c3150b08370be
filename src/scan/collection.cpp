#include "scan/collection.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <unordered_set>

#include "common/error.h"
#include "common/text.h"

namespace beacon {
namespace {

// Parsed metadata is kept up to this size; the scan reads that of further files again.
constexpr uint64_t kKeptMetadataBytes = 48 << 20;

uint64_t MetadataBytes(const Dataset& dataset) {
  constexpr uint64_t kPerVariable = 1024;
  constexpr uint64_t kPerText = 48;
  uint64_t bytes = kPerVariable * (dataset.variables.size() + 1);
  const auto add = [&](const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) {
      bytes += sizeof(attribute) + attribute.numbers.size();
      for (const std::string& text : attribute.texts) bytes += kPerText + text.size();
    }
  };
  for (const Variable& variable : dataset.variables) add(variable.attributes);
  for (const Group& group : dataset.groups) add(group.attributes);
  return bytes;
}

// Checks `dimensions` against the names that the files really have.
class DimensionCensus {
 public:
  void Add(const Axes& axes) {
    const std::scoped_lock lock(mutex_);
    for (const AxisInfo& axis : axes.axes) names_.insert(axis.name);
  }

  void Check(const std::vector<std::string>& wanted) const {
    constexpr size_t kMaxListed = 100;
    for (const std::string& name : wanted) {
      if (names_.contains(name)) continue;
      std::vector<std::string> real(names_.begin(), names_.end());
      if (real.size() > kMaxListed) {
        real.resize(kMaxListed);
        real.emplace_back("...");
      }
      throw Error("no file has the dimension '{}'; their dimensions are: {}", name, Join(real, ", "));
    }
  }

 private:
  std::mutex mutex_;
  std::set<std::string> names_;
};

void ReportOmissions(const std::vector<SchemaSample>& samples, Runtime& runtime) {
  constexpr size_t kMaxReported = 5;
  std::set<std::string_view> names;
  for (const auto& [schema, path] : samples) {
    for (const ColumnInfo& column : schema->columns()) {
      if (column.kind != ColumnKind::kOmitted || !names.insert(column.name).second || names.size() > kMaxReported)
        continue;
      runtime.Notify(std::format("{}: '{}' is skipped, as it {}", path, column.name, column.problem));
    }
  }
  if (names.size() > kMaxReported) {
    runtime.Notify(std::format("{} more are skipped, as they cannot be read", names.size() - kMaxReported));
  }
}

}  // namespace

Collection::Collection(Source source, Runtime& runtime) : source_(std::move(source)) {
  for (FileInfo& info : source_.ListFiles(runtime)) files_.push_back({std::move(info)});
  const uint64_t room = std::min(kKeptMetadataBytes, runtime.memory_limit() / 16);
  std::atomic<uint64_t> kept_bytes = 0;
  DimensionCensus census;
  ForEachParallel(runtime, files_.size(), [&](size_t i) {
    CollectionFile& file = files_[i];
    std::shared_ptr<const Table> table = source_.Open(file.info);
    file.schema = schemas_.Intern(table->Columns());
    file.rows = table->rows();
    if (source_.options.dimensions) census.Add(table->axes());
    if (kept_bytes < room) kept_bytes += MetadataBytes(table->dataset());
    if (i == 0 || kept_bytes < room) file.table = std::move(table);
  });
  if (source_.options.dimensions) census.Check(*source_.options.dimensions);

  std::vector<SchemaSample> samples;
  std::unordered_set<const FileSchema*> seen;
  for (const CollectionFile& file : files_) {
    if (seen.insert(file.schema).second) samples.push_back({file.schema, file.info.path});
    rows_ += static_cast<double>(file.rows);
    bytes_ += file.info.size;
  }
  columns_ = MergeSchemas(samples);
  ReportOmissions(samples, runtime);
}

std::shared_ptr<const Table> Collection::TableOf(const CollectionFile& file) const {
  if (file.table) return file.table;
  std::shared_ptr<const Table> table = source_.Open(file.info);
  if (table->rows() != file.rows) throw Error("{}: the file changed while the query was running", file.info.path);
  return table;
}

void Collection::CheckUse(size_t column, Runtime& runtime) const {
  const Column& used = columns_.at(column);
  if (!used.problem.empty()) throw Error("{}", used.problem);
  for (const std::string& notice : used.notices) runtime.Notify(notice);
}

}  // namespace beacon
