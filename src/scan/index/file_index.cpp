#include "scan/index/file_index.h"

#include <algorithm>
#include <format>

#include "common/build_identity.h"
#include "scan/index/record.h"
#include "scan/index/schema_record.h"

namespace beacon {
namespace {

constexpr std::string_view kFilesSection = "files";
constexpr std::string_view kNamesSection = "names";
constexpr std::string_view kRangesPrefix = "ranges ";

std::string SchemaSection(uint64_t hash) { return std::format("schema {:016x}", hash); }

struct StoredFile {
  uint64_t version;
  uint64_t rows;
  uint64_t schema;
};

// No program can set the change time, so a rewrite is noticed even if it restores the size and modification time.
uint64_t VersionOf(const FileInfo& file) {
  const std::hash<std::string_view> hash;
  const std::array<uint64_t, 5> facts{hash(BaseName(file.path)), file.size, static_cast<uint64_t>(file.modified_ns),
                                      static_cast<uint64_t>(file.changed_ns),
                                      file.etag.empty() ? file.identity.second : hash(file.etag)};
  return hash({reinterpret_cast<const char*>(facts.data()), sizeof(facts)});
}

// A file that is written twice within one tick of its file system's clock keeps its times, so one that was written
// just before the listing is left for a later query.
bool IsSettled(const FileInfo& file, int64_t listed_ns) {
  constexpr int64_t kSecond = 1'000'000'000;
  const int64_t tick = file.changed_ns % kSecond == 0 ? 2 * kSecond : kSecond / 50;
  return file.changed_ns + tick < listed_ns;
}

// The contents of a shard, for rewriting it.
struct Contents {
  std::vector<StoredFile> files;
  std::vector<std::string_view> names;
  std::map<std::string, std::vector<std::string_view>> ranges;  // By section, then by file; may be shorter.
  std::map<std::string, std::string> read;                      // What the views point into.

  // Leaves out whatever is damaged.
  void Read(const ShardReader& reader) {
    for (const auto& [name, section] : reader.sections()) {
      if (std::optional<std::string> bytes = reader.Read(name)) read.emplace(name, std::move(*bytes));
    }
    const auto texts = [](std::string_view section) {
      std::vector<std::string_view> all;
      for (RecordReader records(section); !records.is_at_end();) all.push_back(records.GetText());
      return all;
    };
    for (RecordReader records(read[std::string(kFilesSection)]); !records.is_at_end();)
      files.push_back(records.Get<StoredFile>());
    names = texts(read[std::string(kNamesSection)]);
    if (names.size() != files.size()) {
      files.clear();
      names.clear();
      return;
    }
    for (const auto& [name, bytes] : read) {
      if (name.starts_with(kRangesPrefix)) ranges[name] = texts(bytes);
    }
  }

  // Of the files at `positions`, in that order.
  std::map<std::string, std::string> Sections(const std::vector<size_t>& positions) const {
    std::map<std::string, std::string> sections;
    std::string& file_records = sections[std::string(kFilesSection)];
    std::string& name_records = sections[std::string(kNamesSection)];
    for (const size_t position : positions) {
      Put(files[position], file_records);
      PutText(names[position], name_records);
    }
    std::vector<uint64_t> schemas(positions.size());
    std::ranges::transform(positions, schemas.begin(), [&](size_t position) { return files[position].schema; });
    std::ranges::sort(schemas);
    schemas.erase(std::ranges::unique(schemas).begin(), schemas.end());
    for (const uint64_t schema : schemas) {
      if (const auto found = read.find(SchemaSection(schema)); found != read.end()) sections.insert(*found);
    }
    for (const auto& [name, records] : ranges) {
      std::string& section = sections[name];
      for (const size_t position : positions) PutText(position < records.size() ? records[position] : "", section);
    }
    return sections;
  }
};

}  // namespace

FileIndex::FileIndex(const Source& source, const Listing& listing, SchemaPool& schemas, Runtime& runtime,
                     bool is_afresh)
    : source_(source), listing_(listing), schemas_(schemas), is_afresh_(is_afresh), files_(listing.files.size()) {
  if (source.index.folder.empty() || source.uses_netcdf_c || source.format == nullptr ||
      source.format->open == nullptr || files_.size() >= kNowhere)
    return;
  // Another build may decode the same file otherwise, so each has shards of its own.
  key_ = std::format("{}\n{}\n{}", BuildIdentity(), source.format->name, source.options.ToString());
  std::unordered_map<std::string_view, uint32_t> shard_of_folder;
  uint32_t shard = kNowhere;
  for (uint32_t file = 0; file < files_.size(); ++file) {
    const std::string_view path = listing.files[file].path;
    const std::string_view folder = path.substr(0, path.rfind('/') + 1);
    if (shard == kNowhere || shards_[shard].folder != folder) {
      shard = shard_of_folder.try_emplace(folder, shards_.size()).first->second;
      if (shard == shards_.size()) shards_.emplace_back().folder = folder;
    }
    files_[file].shard = shard;
    files_[file].member = shards_[shard].members.size();
    shards_[shard].members.push_back(file);
  }
  ForEachParallel(runtime, shards_.size(), [&](size_t i) { Load(shards_[i]); });
}

std::string FileIndex::KeyOf(const Shard& shard) const {
  return std::format("{}\n{}", key_, source_.store->Resolve(shard.folder));
}

void FileIndex::Load(Shard& shard) {
  for (const uint32_t file : shard.members) files_[file].version = VersionOf(listing_.files[file]);
  const std::optional<ShardReader> reader = is_afresh_ ? std::nullopt : ShardReader::Open(source_.index, KeyOf(shard));
  const std::optional<std::string> section = reader ? reader->Read(kFilesSection) : std::nullopt;
  if (!section || section->size() % sizeof(StoredFile) != 0) return;
  shard.checksum = reader->sections().find(kFilesSection)->second.checksum;

  // Both are in the order of the names, so a table is needed only once they differ.
  std::unordered_map<uint64_t, uint32_t> by_version;
  size_t next = 0;
  std::pair<uint64_t, const FileSchema*> last_schema{0, nullptr};
  for (RecordReader records(*section); !records.is_at_end();) {
    const auto stored = records.Get<StoredFile>();
    if (next >= shard.members.size() || files_[shard.members[next]].version != stored.version) {
      for (size_t i = by_version.size(); i < shard.members.size(); ++i)
        by_version.emplace(files_[shard.members[i]].version, i);
      const auto found = by_version.find(stored.version);
      if (found == by_version.end()) {
        shard.stored.push_back(kNowhere);
        continue;
      }
      next = found->second;
    }
    if (last_schema.second == nullptr || last_schema.first != stored.schema)
      last_schema = {stored.schema, SchemaOf(*reader, stored.schema)};
    files_[shard.members[next]].entry = {last_schema.second, stored.rows};
    shard.stored.push_back(shard.members[next++]);
  }
}

const FileSchema* FileIndex::SchemaOf(const ShardReader& reader, uint64_t hash) try {
  std::unique_lock lock(schemas_mutex_);
  if (const auto found = schemas_by_hash_.find(hash); found != schemas_by_hash_.end()) return found->second;
  lock.unlock();
  const std::optional<std::string> record = reader.Read(SchemaSection(hash));
  if (!record) return nullptr;
  const FileSchema* schema = DecodeSchema(*record, schemas_);
  lock.lock();
  return schemas_by_hash_[hash] = schema;
} catch (const Error&) {
  return nullptr;
}

const std::vector<std::string_view>& FileIndex::RangesOf(const std::string& column, Runtime& runtime) {
  const std::scoped_lock lock(ranges_mutex_);
  if (const auto found = ranges_.find(column); found != ranges_.end()) return found->second;
  std::vector<std::string_view> records(files_.size());
  ForEachParallel(runtime, shards_.size(), [&](size_t i) {
    Shard& shard = shards_[i];
    const auto reader = shard.stored.empty() ? std::nullopt : ShardReader::Open(source_.index, KeyOf(shard));
    if (!reader || !reader->sections().contains(kFilesSection)) return;
    // Another process may have replaced the shard since, and moved the files in it.
    if (reader->sections().find(kFilesSection)->second.checksum != shard.checksum) return;
    std::optional<std::string> section = reader->Read(std::string(kRangesPrefix) + column);
    if (!section) return;
    const std::scoped_lock shard_lock(shard.mutex);
    RecordReader texts(shard.bytes.emplace_back(std::move(*section)));
    for (const uint32_t file : shard.stored) {
      const std::string_view record = texts.GetText();
      if (file != kNowhere) records[file] = record;
    }
  });
  return ranges_[column] = std::move(records);
}

void FileIndex::Remember(size_t file, const FileSchema* schema, const Table& table) {
  const FileInfo& info = listing_.files[file];
  const auto& parts = table.dataset().files;
  if (shards_.empty() || !IsSettled(info, listing_.started_ns) || parts.size() != 1 ||
      parts[0]->info().path != info.path)
    return;
  Shard& shard = shards_[files_[file].shard];
  const std::scoped_lock lock(shard.mutex);
  files_[file].entry = {schema, table.rows()};
  ++shard.news;
}

void FileIndex::RememberRanges(size_t file, const std::string& column, std::string_view record) {
  constexpr size_t kArenaBytes = 16 << 10;
  if (!CanRememberRanges(file) || record.empty()) return;
  Shard& shard = shards_[files_[file].shard];
  const std::scoped_lock lock(shard.mutex);
  // Appending within its capacity never moves a string's characters.
  if (shard.new_ranges.empty() || shard.bytes.back().capacity() - shard.bytes.back().size() < record.size()) {
    shard.bytes.emplace_back().reserve(std::max(record.size(), std::min(kArenaBytes, 64 * shard.members.size())));
  }
  std::string& arena = shard.bytes.back();
  arena += record;
  std::vector<std::string_view>& records = shard.new_ranges[column];
  records.resize(shard.members.size());
  records[files_[file].member] = std::string_view(arena).substr(arena.size() - record.size());
  ++shard.news;
}

std::set<std::string> FileIndex::RangedColumns() const {
  std::set<std::string> columns;
  for (const Shard& shard : shards_) {
    const auto reader = shard.stored.empty() ? std::nullopt : ShardReader::Open(source_.index, KeyOf(shard));
    if (!reader) continue;
    for (const auto& [name, section] : reader->sections()) {
      if (name.starts_with(kRangesPrefix)) columns.insert(name.substr(kRangesPrefix.size()));
    }
  }
  return columns;
}

bool FileIndex::Save(bool always) {
  // Rewriting one stored file costs about this fraction of opening one.
  constexpr uint64_t kStoredFilesANewFact = 64;
  uint64_t written = 0;
  bool is_saved = true;
  for (Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    if (shard.news == 0 || (!always && shard.news * kStoredFilesANewFact < shard.stored.size())) continue;
    shard.news = 0;
    const uint64_t bytes = Save(shard);
    written += bytes;
    is_saved &= bytes != 0;
  }
  LimitIndexSize(source_.index, written);
  return is_saved;
}

// Merges with the shard as it is now, since other queries may have added to it.
uint64_t FileIndex::Save(Shard& shard) try {
  Contents contents;
  if (const auto reader = ShardReader::Open(source_.index, KeyOf(shard))) contents.Read(*reader);
  std::map<std::string_view, size_t> kept;
  for (size_t position = 0; position < contents.names.size(); ++position)
    kept.emplace(contents.names[position], position);
  std::vector<bool> is_listed(contents.names.size());

  std::unordered_map<const FileSchema*, uint64_t> hashes;
  std::vector<size_t> positions(shard.members.size());
  for (size_t member = 0; member < shard.members.size(); ++member) {
    const FileState& file = files_[shard.members[member]];
    const std::string_view name = BaseName(listing_.files[shard.members[member]].path);
    if (file.entry.schema == nullptr) continue;
    if (!hashes.contains(file.entry.schema)) {
      std::string& record = schema_records_[file.entry.schema];
      if (record.empty()) record = EncodeSchema(*file.entry.schema);
      contents.read[SchemaSection(hashes[file.entry.schema] = std::hash<std::string>()(record))] = record;
    }
    const auto [entry, is_new] = kept.try_emplace(name);
    if (is_new || is_afresh_ || contents.files[entry->second].version != file.version) {
      entry->second = contents.files.size();
      contents.files.emplace_back();
      contents.names.push_back(name);
      is_listed.push_back(true);
    }
    positions[member] = entry->second;
    contents.files[entry->second] = {file.version, file.entry.rows, hashes[file.entry.schema]};
    is_listed[entry->second] = true;
  }
  for (const auto& [column, records] : shard.new_ranges) {
    std::vector<std::string_view>& stored = contents.ranges[std::string(kRangesPrefix) + column];
    stored.resize(contents.files.size());
    for (size_t member = 0; member < records.size(); ++member) {
      if (!records[member].empty()) stored[positions[member]] = records[member];
    }
  }

  positions.clear();
  for (const auto& [name, position] : kept) {
    const auto now = is_listed[position] ? std::nullopt : source_.store->Stat(shard.folder + std::string(name));
    if (is_listed[position] || (now && VersionOf(*now) == contents.files[position].version))
      positions.push_back(position);
  }
  return WriteShard(source_.index, KeyOf(shard), contents.Sections(positions));
} catch (const Error&) {
  return 0;
}

}  // namespace beacon
