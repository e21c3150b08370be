#include "scan/read_ahead.h"

#include <algorithm>
#include <map>
#include <set>

#include "array/block_cache.h"
#include "common/error.h"
#include "common/io_threads.h"
#include "storage/remote/remote_file.h"

namespace beacon {
namespace {

constexpr uint64_t kLargestWindow = 96 << 20;
// What a tile and an open file count for at least, which bounds their numbers.
constexpr uint64_t kTileBytes = 32 << 10;
constexpr uint64_t kFileBytes = 256 << 10;

// The chunks that hold the indexes or, along an axis without chunks, their ranges.
std::vector<IndexRange> PiecesOf(const Array& array, size_t axis, const IndexSet& indexes) {
  if (!array.is_chunked()) return indexes.ranges();
  const uint64_t chunk = array.chunk_shape()[axis];
  std::vector<IndexRange> pieces;
  for (const IndexRange range : indexes.ranges()) {
    for (uint64_t begin = range.begin / chunk * chunk; begin < range.end; begin += chunk) {
      if (pieces.empty() || pieces.back().begin < begin)
        pieces.push_back({begin, std::min(begin + chunk, array.shape()[axis])});
    }
  }
  return pieces;
}

// The boxes that some arrays will be asked for.
class Wanted {
 public:
  // Returns the decoded bytes of those that are new.
  uint64_t Add(const std::shared_ptr<const Array>& array, Selection selection) {
    if (selection.size() < array->shape().size()) selection.emplace_back(IndexRange{0, array->shape().back()});
    std::vector<std::vector<IndexRange>> pieces;
    Shape counts;
    for (const IndexSet& indexes : selection)
      counts.push_back(pieces.emplace_back(PiecesOf(*array, pieces.size(), indexes)).size());
    if (CellCount(counts) == 0) return 0;
    auto& boxes = boxes_[array];
    uint64_t bytes = 0;
    Shape position(counts.size());
    do {
      Box box;
      for (size_t axis = 0; axis < counts.size(); ++axis) {
        box.origin.push_back(pieces[axis][position[axis]].begin);
        box.extent.push_back(pieces[axis][position[axis]].size());
      }
      if (boxes.emplace(box.origin, box.extent).second) bytes += CellCount(box.extent) * array->element_size();
    } while (bytes < kLargestWindow && Advance(position, counts));
    return bytes;
  }

  uint64_t Add(const Tile& tile) {
    uint64_t bytes = 0;
    for (const size_t slot : tile.pass->slots) {
      const Field& field = tile.file->fields[slot];
      if (!field.array) continue;
      Selection selection;
      for (const size_t axis : field.axes) selection.push_back(tile.selection[axis]);
      bytes += Add(field.array, std::move(selection));
    }
    return bytes;
  }

  // Waits until it knows where the chunks are.
  void Prefetch() const try {
    std::vector<std::pair<const Array*, std::vector<Box>>> lists;
    for (const auto& [array, boxes] : boxes_) {
      std::vector<Box>& list = lists.emplace_back(array.get(), std::vector<Box>()).second;
      for (const auto& [origin, extent] : boxes) list.push_back({origin, extent});
    }
    ForEachOnIoThreads(lists.size(), [&](size_t i) {
      ReadContext context;
      lists[i].first->Prefetch(lists[i].second, context);
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): if the query needs those bytes, it will say so.
  }

 private:
  std::map<std::shared_ptr<const Array>, std::set<std::pair<Shape, Shape>>> boxes_;
};

}  // namespace

ReadAhead::ReadAhead(std::shared_ptr<const Collection> collection, const ScanRequest& request, uint64_t memory_limit)
    : collection_(std::move(collection)),
      source_(std::make_shared<const Source>(collection_->source())),
      largest_window_(std::min(kLargestWindow, memory_limit / 16)),
      window_(largest_window_ / 4) {
  for (const ScanSlot& slot : request.slots) {
    if (slot.column) columns_.push_back(collection_->columns()[*slot.column].name);
  }
}

void ReadAhead::ReachFile(size_t number, const std::function<bool(size_t)>& is_wanted) {
  const std::scoped_lock lock(files_mutex_);
  // Planning a reduction goes through the files before the scan does.
  if (next_file_ == collection_->files().size() && files_ahead_.empty() && number + (2 * kIoThreads) < next_file_)
    next_file_ = 0;
  for (next_file_ = std::max(next_file_, number);
       next_file_ < collection_->files().size() && files_ahead_.size() <= kIoThreads; ++next_file_) {
    if (!is_wanted(next_file_) || collection_->files()[next_file_].rows == 0) continue;
    files_ahead_.push_back(next_file_);
    FetchFile(next_file_);
  }
  while (!files_ahead_.empty() && files_ahead_.front() <= number) files_ahead_.pop_front();
}

void ReadAhead::FetchFile(size_t number) const {
  constexpr uint64_t kLongestCoordinate = 1 << 20;
  const FileInfo& info = collection_->InfoOf(number);
  const CollectionFile& file = collection_->files()[number];
  const bool is_member = collection_->MemberOf(number) != nullptr;
  if (is_member && !file.table) return;
  if (info.size <= RemoteFile::kSmallBytes && !is_member && source_->FormatOf(info).folders_in == nullptr) {
    source_->store->Open(info)->Prefetch(std::array{ByteRange{0, info.size}});
    return;
  }
  std::vector<ColumnInfo> columns;
  for (const std::string& name : columns_) {
    if (const ColumnInfo* column = file.schema->Find(name)) columns.push_back(*column);
  }
  PostToIoThreads([source = source_, info, kept = file.table, columns = std::move(columns)] {
    const std::shared_ptr<const Table> table = kept ? kept : source->Open(info);
    Wanted wanted;
    for (const ColumnInfo& column : columns) {
      const Field field = table->FieldOf(column);
      const bool is_coordinate = field.array && field.axes.size() == 1 && table->axes().Find(field.name);
      if (is_coordinate && field.array->shape()[0] <= kLongestCoordinate)
        wanted.Add(field.array, SelectAll(field.array->shape()));
    }
    wanted.Prefetch();
  });
}

std::optional<Tile> ReadAhead::Next(const std::function<std::optional<Tile>()>& cut) {
  std::unique_lock lock(tiles_mutex_);
  is_refilled_.wait(lock, [&] { return !is_refilling_ || !upcoming_.empty(); });
  // Another thread may take all that this one has added.
  while (!is_refilling_ && !has_cut_all_ && upcoming_bytes_ <= window_ / 2) Refill(cut, lock);
  if (upcoming_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }
  Upcoming next = std::move(upcoming_.front());
  upcoming_.pop_front();
  upcoming_bytes_ -= next.bytes;
  if (!is_refilling_ && upcoming_bytes_ <= window_ / 2) window_ = std::min(2 * window_, largest_window_);
  return std::move(next.tile);
}

// Many tiles at a time, so that neighbouring chunks share a request.
void ReadAhead::Refill(const std::function<std::optional<Tile>()>& cut, std::unique_lock<std::mutex>& lock) {
  const uint64_t room = window_ - upcoming_bytes_;
  const bool is_needed_now = upcoming_.empty();
  is_refilling_ = true;
  lock.unlock();
  std::vector<Upcoming> added;
  uint64_t bytes = 0;
  bool is_at_end = false;
  std::exception_ptr failure;
  try {
    Wanted wanted;
    while (!is_at_end && bytes <= room) {
      std::optional<Tile> tile = cut();
      is_at_end = !tile;
      if (is_at_end) break;
      const bool starts_file = added.empty() || added.back().tile.file != tile->file;
      const uint64_t tile_bytes = std::max(wanted.Add(*tile), starts_file ? kFileBytes : kTileBytes);
      added.push_back({std::move(*tile), tile_bytes});
      bytes += tile_bytes;
    }
    // A reader that got ahead of it would walk the chunk index one node at a time.
    if (is_needed_now) {
      wanted.Prefetch();
    } else {
      PostToIoThreads([source = source_, wanted = std::move(wanted)] { wanted.Prefetch(); });
    }
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  std::ranges::move(added, std::back_inserter(upcoming_));
  upcoming_bytes_ += bytes;
  failure_ = failure;
  has_cut_all_ = is_at_end || failure;
  is_refilling_ = false;
  is_refilled_.notify_all();
}

bool IsRemote(const Source& source) {
  return std::ranges::any_of(source.paths, [&](const std::string& path) { return source.store->IsRemote(path); });
}

ParallelFor ParallelOnFiles(bool are_remote, Runtime& runtime) {
  return are_remote ? ForEachOnIoThreads : ParallelOn(runtime);
}

}  // namespace beacon
