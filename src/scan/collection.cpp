#include "scan/collection.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "common/error.h"
#include "common/text.h"
#include "scan/index/chunk_indexes.h"
#include "scan/partitions.h"
#include "scan/read_ahead.h"
#include "scan/share.h"

namespace beacon {
namespace {

// Parsed metadata is kept up to this size; the scan reads that of further files again.
constexpr uint64_t kKeptMetadataBytes = 128 << 20;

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

void CheckDimensions(const std::vector<std::string>& wanted, const std::vector<SchemaSample>& samples) {
  constexpr size_t kMaxListed = 100;
  std::set<std::string> names;
  for (const SchemaSample& sample : samples)
    names.insert(sample.schema->dimensions().begin(), sample.schema->dimensions().end());
  for (const std::string& name : wanted) {
    if (names.contains(name)) continue;
    std::vector<std::string> real(names.begin(), names.end());
    if (real.size() > kMaxListed) {
      real.resize(kMaxListed);
      real.emplace_back("...");
    }
    throw Error("no file has the dimension '{}'; their dimensions are: {}", name, Join(real, ", "));
  }
}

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

Collection::Collection(Source source, Runtime& runtime)
    : source_(std::move(source)),
      listing_(source_.ListDatasets(runtime)),
      index_(source_, listing_, schemas_, runtime),
      files_(listing_.files.size()) {
  ReadMetadata(runtime);
  std::vector<SchemaSample> samples;
  std::unordered_set<const FileSchema*> seen{nullptr};
  PartitionFinder partitions(source_.partition_types);
  for (size_t i = 0; i < files_.size(); ++i) {
    const FileSchema* schema = files_[i].schema;
    if ((i == 0 || schema != files_[i - 1].schema) && seen.insert(schema).second)
      samples.push_back({schema, InfoOf(i).path});
    rows_ += static_cast<double>(files_[i].rows);
    bytes_ += InfoOf(i).size;
    partitions.Add(InfoOf(i).path);
  }
  if (samples.empty()) CheckAllReadable();
  if (source_.skips_unreadable) {
    for (const auto& [file, failure] : std::exchange(failures_, {})) runtime.Notify("skipped " + failure);
  }
  if (source_.share) {
    columns_ = source_.share->columns;
    return;
  }
  columns_ = MergeSchemas(samples);
  partitions.AddColumnsTo(columns_);
  CheckOptions(samples);
  ReportOmissions(samples, runtime);
}

Collection::~Collection() {
  try {
    index_.Save();
    for (const FileInfo& file : listing_.files) SaveChunkIndexes(source_, file);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the index is only a cache.
  }
}

void Collection::ReadMetadata(Runtime& runtime) {
  std::vector<size_t> unknown;
  std::vector<std::pair<size_t, size_t>> followers;  // Members, each with the first of its layout.
  std::vector<size_t> firsts;
  for (size_t i = 0; i < files_.size(); ++i) {
    const auto [schema, rows] = index_.Find(i);
    files_[i] = {schema, rows};
    size_t first = i;
    if (const Member* member = MemberOf(i)) {
      if (i == 0 || MemberOf(i - 1) == nullptr || MemberOf(i - 1)->container != member->container)
        firsts.assign(member->container->size(), SIZE_MAX);
      size_t& known = firsts[member->container->LayoutOf(member->number)];
      first = known = std::min(known, i);
    }
    if (first != i) followers.emplace_back(i, first);
    if (first == i && schema == nullptr) unknown.push_back(i);
  }
  ReadFiles(unknown, runtime);
  ReadFiles(ShareLayouts(followers), runtime);
}

std::vector<size_t> Collection::ShareLayouts(const std::vector<std::pair<size_t, size_t>>& followers) {
  std::unordered_map<size_t, const MemberLayout*> layouts;
  std::vector<size_t> others;
  for (const auto& [file, first] : followers) {
    const auto [found, is_new] = layouts.try_emplace(first);
    if (is_new && files_[first].schema != nullptr)
      found->second = layouts_.emplace_back(MemberLayout::Of(TableOf(first), source_.options)).get();
    const MemberLayout* layout = found->second;
    try {
      if (layout != nullptr)
        files_[file] = {files_[first].schema, layout->sample().grid() ? CellCount(layout->ShapeOf(*MemberOf(file))) : 0,
                        nullptr, layout};
    } catch (const Error&) {
      layout = nullptr;  // Reading it says why.
    }
    if (layout == nullptr) others.push_back(file);
  }
  return others;
}

void Collection::ReadFiles(const std::vector<size_t>& numbers, Runtime& runtime) {
  const uint64_t room = std::min(kKeptMetadataBytes, runtime.memory_limit() / 16);
  const std::atomic_ref kept_bytes(kept_bytes_);
  std::mutex failing;
  ParallelOnFiles(IsRemote(source_), runtime)(numbers.size(), [&](size_t position) {
    const size_t i = numbers[position];
    try {
      std::shared_ptr<const Table> table = source_.Open(InfoOf(i), MemberOf(i));
      files_[i] = {schemas_.Intern(*table), table->rows()};
      index_.Remember(i, files_[i].schema, *table);
      if (kept_bytes < room) kept_bytes += MetadataBytes(table->dataset());
      if (position == 0 || kept_bytes < room) files_[i].table = std::move(table);
    } catch (const Error& error) {
      if (!source_.skips_unreadable && !PartitionFinder().Add(InfoOf(i).path)) throw;
      const std::scoped_lock lock(failing);
      failures_.emplace(i, error.what());
    }
  });
}

void Collection::CheckOptions(const std::vector<SchemaSample>& samples) const {
  if (source_.options.dimensions) CheckDimensions(*source_.options.dimensions, samples);
  for (const auto& [name, target] : source_.options.units) {
    const auto has_variable = [wanted = name](const SchemaSample& sample) {
      const ColumnInfo* column = sample.schema->Find(wanted);
      return column != nullptr && column->kind == ColumnKind::kVariable;
    };
    if (std::ranges::none_of(samples, has_variable))
      throw Error("units names '{}', but no file has a variable of exactly that name", name);
  }
}

void Collection::CheckReadable(size_t file) const {
  if (const auto failure = failures_.find(file); failure != failures_.end()) throw Error("{}", failure->second);
}

void Collection::CheckAllReadable() const {
  if (!failures_.empty()) CheckReadable(failures_.begin()->first);
}

std::shared_ptr<const Table> Collection::TableOf(size_t file) const {
  if (files_[file].table) return files_[file].table;
  if (files_[file].layout != nullptr) return files_[file].layout->TableOf(*MemberOf(file));
  std::shared_ptr<const Table> table = source_.Open(InfoOf(file), MemberOf(file));
  if (table->rows() != files_[file].rows)
    throw Error("{}: the file changed while the query was running", InfoOf(file).path);
  return table;
}

}  // namespace beacon
