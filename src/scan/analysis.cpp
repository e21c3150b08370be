#include "scan/analysis.h"

#include <algorithm>
#include <map>
#include <set>

#include "scan/index/value_range.h"
#include "scan/read_ahead.h"
#include "storage/glob.h"

namespace beacon {
namespace {

// No column has this name. A file has a record under it once all its variables have theirs.
const std::string kAnalyzedMark;

// Calls take(source, listing) for files of one format in whole folders, few enough to hold all their ranges at once.
template <typename Take>
void SplitListing(const Source& source, Runtime& runtime, Take take) {
  constexpr size_t kBatchFiles = 16 << 10;
  Listing all = source.ListFiles(runtime);
  std::map<std::pair<const Format*, std::string>, std::vector<FileInfo>> by_folder;
  for (FileInfo& file : all.files) by_folder[{&source.FormatOf(file), FolderOf(file.path)}].push_back(std::move(file));
  Source part = source;
  Listing listing{.started_ns = all.started_ns};
  for (auto entry = by_folder.begin(); entry != by_folder.end();) {
    part.format = entry->first.first;
    std::ranges::move(entry->second, std::back_inserter(listing.files));
    ++entry;
    if (entry == by_folder.end() || entry->first.first != part.format || listing.files.size() >= kBatchFiles) {
      take(part, std::exchange(listing, {.started_ns = all.started_ns}));
    }
  }
}

}  // namespace

Analysis::Analysis(const Source& source, bool force, Runtime& runtime) : runtime_(runtime), force_(force) {
  if (source.index.folder.empty())
    throw Error("there is no folder for the index: set XDG_CACHE_HOME, or pass --data-dir");
  SplitListing(source, runtime, [&](const Source& part, Listing listing) {
    file_count_ += listing.files.size();
    batches_.push_back({part, std::move(listing)});
  });
}

double Analysis::progress() const {
  return static_cast<double>(files_done_) / static_cast<double>(std::max<uint64_t>(file_count_, 1));
}

bool Analysis::Step() {
  constexpr uint64_t kStepBytes = 4 << 20;
  if (batches_.empty()) return false;
  const auto& [source, listing] = batches_.front();
  if (!index_) index_.emplace(source, listing, schemas_.emplace(), runtime_, force_);
  const std::vector<std::string_view>& marks = index_->RangesOf(kAnalyzedMark, runtime_);
  std::vector<size_t> files;
  for (uint64_t bytes = 0;
       next_file_ < listing.files.size() && (bytes < kStepBytes || files.size() < runtime_.threads()); ++next_file_) {
    if (!marks[next_file_].empty() && index_->Find(next_file_).schema != nullptr) {
      ++counts_.up_to_date;
    } else {
      files.push_back(next_file_);
      bytes += listing.files[next_file_].size;
    }
  }
  std::atomic<uint64_t> analyzed = 0;
  const bool are_remote = IsRemote(source) && files.size() > runtime_.threads();
  ParallelOnFiles(are_remote, runtime_)(files.size(), [&](size_t i) { analyzed += Analyze(files[i]) ? 1 : 0; });
  counts_.analyzed += analyzed;
  counts_.skipped += files.size() - analyzed;
  files_done_ = counts_.analyzed + counts_.up_to_date + counts_.skipped;
  if (next_file_ == listing.files.size()) {
    if (!index_->Save(true)) runtime_.Notify(std::format("the index in {} could not be written", source.index.folder));
    index_.reset();
    batches_.pop_front();
    next_file_ = 0;
  }
  return true;
}

bool Analysis::Analyze(size_t file) {
  const FileInfo& info = batches_.front().listing.files[file];
  if (batches_.front().source.format->open == nullptr) return false;  // A container has statistics of its own.
  try {
    const std::shared_ptr<const Table> table = batches_.front().source.Open(info);
    const FileSchema* schema = schemas_->Intern(*table);
    index_->Remember(file, schema, *table);
    if (!index_->CanRememberRanges(file)) return false;
    ReadContext reading;
    for (const ColumnInfo& column : schema->columns()) {
      if (column.kind != ColumnKind::kVariable || column.is_hidden || !column.problem.empty()) continue;
      const auto read = [&] { return ReadRanges(table->FieldOf(column), reading, [&] { runtime_.CheckCancelled(); }); };
      const ColumnRanges ranges =
          WithErrorContext([&] { return std::format("{}: '{}'", info.path, column.name); }, read);
      index_->RememberRanges(file, column.name, ranges.Encode());
    }
    index_->RememberRanges(file, kAnalyzedMark, ColumnRanges().Encode());
    return true;
  } catch (const Error& error) {
    runtime_.Notify(std::format("skipped {}", error.what()));
    return false;
  }
}

std::vector<IndexedFile> ListIndexedFiles(const Source& source, Runtime& runtime) {
  std::vector<IndexedFile> indexed;
  SplitListing(source, runtime, [&](const Source& part, const Listing& listing) {
    SchemaPool schemas;
    FileIndex index(part, listing, schemas, runtime);
    const std::set<std::string> ranged = index.RangedColumns();
    for (size_t file = 0; file < listing.files.size(); ++file) {
      const auto [schema, rows] = index.Find(file);
      if (schema == nullptr) continue;
      IndexedFile& entry = indexed.emplace_back(listing.files[file].path, rows);
      entry.columns = std::ranges::count(schema->columns(), false, &ColumnInfo::is_hidden);
      for (const std::string& column : ranged) {
        if (column != kAnalyzedMark && !index.RangesOf(column, runtime)[file].empty())
          entry.columns_with_ranges.push_back(column);
      }
    }
  });
  std::ranges::sort(indexed, {}, &IndexedFile::path);
  return indexed;
}

}  // namespace beacon
