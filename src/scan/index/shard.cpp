#include "scan/index/shard.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>

#include "common/checked.h"
#include "scan/index/record.h"
#include "storage/local_store.h"

namespace beacon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "BeaconI1";
constexpr std::string_view kEnding = ".shard";
constexpr uint64_t kHeaderBytes = kMagic.size() + (2 * sizeof(uint32_t));
constexpr uint64_t kBlockBytes = 4096;

// The index is not a user's file, so it is read from the disk whatever the query's store.
const LocalStore& Disk() {
  static const LocalStore disk("/");
  return disk;
}

uint32_t Checksum(std::string_view bytes) { return libdeflate_crc32(0, bytes.data(), bytes.size()); }

std::string PathOf(const IndexSettings& settings, const std::string& key) {
  return JoinPath(settings.folder, std::format("{:016x}{}", std::hash<std::string>()(key), kEnding));
}

std::string ReadBytes(const File& file, ByteRange range) {
  file.CheckRange(range);
  std::string bytes(range.size, '\0');
  file.Read(range.offset, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()});
  return bytes;
}

// The modification time stands for the last use, to the day.
void MarkUsed(const FileInfo& info) {
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(info.modified_ns);
  if (age > std::chrono::days(1)) utimensat(AT_FDCWD, info.path.c_str(), nullptr, 0);
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written <= 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

}  // namespace

std::optional<ShardReader> ShardReader::Open(const IndexSettings& settings, const std::string& key) try {
  constexpr uint64_t kFirstRead = 16 << 10;
  std::optional<FileInfo> info = Disk().Stat(PathOf(settings, key));
  if (!info) return std::nullopt;
  ShardReader shard;
  shard.file_ = Disk().Open(*info);
  shard.start_ = ReadBytes(*shard.file_, {0, std::min(info->size, kFirstRead)});
  RecordReader header(shard.start_);
  if (header.Take(kMagic.size()) != kMagic) return std::nullopt;
  const auto directory_size = header.Get<uint32_t>();
  shard.sections_[""] = {{kHeaderBytes, directory_size}, header.Get<uint32_t>()};
  const std::optional<std::string> directory = shard.Read("");
  shard.sections_.clear();
  if (!directory) return std::nullopt;

  RecordReader reader(*directory);
  if (reader.GetText() != key) return std::nullopt;
  for (uint64_t offset = kHeaderBytes + directory_size; !reader.is_at_end();) {
    Section& section = shard.sections_[std::string(reader.GetText())];
    section.range = {offset, reader.Get<uint64_t>()};
    section.checksum = reader.Get<uint32_t>();
    offset += section.range.size;
  }
  MarkUsed(*info);
  return shard;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<std::string> ShardReader::Read(std::string_view name) const try {
  const auto found = sections_.find(name);
  if (found == sections_.end()) return std::nullopt;
  const auto [range, checksum] = found->second;
  file_->CheckRange(range);
  std::string bytes =
      range.offset + range.size <= start_.size() ? start_.substr(range.offset, range.size) : ReadBytes(*file_, range);
  if (Checksum(bytes) != checksum) return std::nullopt;
  return bytes;
} catch (const Error&) {
  return std::nullopt;
}

uint64_t WriteShard(const IndexSettings& settings, const std::string& key,
                    const std::map<std::string, std::string>& sections) {
  std::string directory;
  PutText(key, directory);
  uint64_t size = kHeaderBytes;
  for (const auto& [name, bytes] : sections) {
    PutText(name, directory);
    Put<uint64_t>(bytes.size(), directory);
    Put(Checksum(bytes), directory);
    size += bytes.size();
  }
  size += directory.size();
  if (size > settings.max_bytes / 2) return 0;
  std::string header(kMagic);
  Put<uint32_t>(directory.size(), header);
  Put(Checksum(directory), header);

  // The file is for its owner alone: ranges tell of data that others may not be allowed to read.
  const std::string path = PathOf(settings, key);
  std::string temporary = path + ".XXXXXX";
  std::error_code ignored;
  fs::create_directories(settings.folder, ignored);
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) return 0;
  const bool is_written =
      WriteAll(descriptor, header + directory) &&
      std::ranges::all_of(sections, [&](const auto& section) { return WriteAll(descriptor, section.second); });
  if (close(descriptor) == 0 && is_written && rename(temporary.c_str(), path.c_str()) == 0) {
    return CeilDivide(size, kBlockBytes) * kBlockBytes;
  }
  unlink(temporary.c_str());
  return 0;
}

void LimitIndexSize(const IndexSettings& settings, uint64_t bytes) try {
  if (bytes == 0) return;
  // Listing the shards after every query would cost too much, so the length of this file counts the blocks since.
  const std::string tally = JoinPath(settings.folder, "written");
  const int descriptor = open(tally.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const bool is_counted = descriptor >= 0 && WriteAll(descriptor, std::string(bytes / kBlockBytes, '.'));
  const bool is_due =
      !is_counted || static_cast<uint64_t>(lseek(descriptor, 0, SEEK_END)) * kBlockBytes > settings.max_bytes / 8;
  if (descriptor >= 0) close(descriptor);
  if (!is_due) return;
  unlink(tally.c_str());

  std::vector<FileInfo> shards = Disk().List(settings.folder);
  std::erase_if(shards,
                [](const FileInfo& file) { return BaseName(file.path).find(kEnding) == std::string_view::npos; });
  std::ranges::sort(shards, std::greater(), &FileInfo::modified_ns);
  uint64_t total = 0;
  for (const FileInfo& shard : shards) {
    total += CeilDivide(shard.size, kBlockBytes) * kBlockBytes;
    if (total > settings.max_bytes - (settings.max_bytes / 8)) unlink(shard.path.c_str());
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): an index that cannot be listed cannot be written either.
}

}  // namespace beacon
