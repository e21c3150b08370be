#include "scan/scan.h"

#include <algorithm>
#include <ranges>

#include "common/checked.h"
#include "scan/partitions.h"
#include "scan/read_ahead.h"
#include "scan/share.h"

namespace beacon {
namespace {

constexpr uint64_t kCacheBytes = 96 << 20;
constexpr size_t kFilesAheadPerThread = 2;

uint64_t ChunkCount(const Array& array) {
  if (!array.is_chunked()) return 0;
  uint64_t count = 1;
  for (size_t axis = 0; axis < array.shape().size(); ++axis) {
    count *= CeilDivide(array.shape()[axis], array.chunk_shape()[axis]);
  }
  return count;
}

Field FieldOf(FileScan& file, const CollectionFile& entry, const Column& column) {
  if (column.origin != Origin::kFile)
    return {.name = column.name, .attribute = &file.path_values.emplace_back(PathValue(column, file.path))};
  const ColumnInfo* info = entry.schema->Find(column.name);
  return info != nullptr ? WithErrorContext([&] { return file.path; }, [&] { return file.table->FieldOf(*info); })
                         : Field{};
}

}  // namespace

Scan::Scan(std::shared_ptr<const Collection> collection, ScanRequest request, RangeTest range_test, Runtime& runtime)
    : collection_(std::move(collection)),
      request_(std::move(request)),
      runtime_(runtime),
      ranges_(collection_, request_, std::move(range_test), runtime),
      cache_(std::min(kCacheBytes, runtime.memory_limit() / 4), runtime.memory_limit() / 2),
      cache_reservation_(runtime) {
  std::vector<size_t> columns;
  for (const ScanSlot& slot : request_.slots) {
    if (slot.column) columns.push_back(*slot.column);
  }
  CheckUse(collection_->columns(), columns, runtime_);
  if (IsRemote(collection_->source()))
    read_ahead_ = std::make_shared<ReadAhead>(collection_, request_, runtime.memory_limit());
}

std::optional<Tile> Scan::Next(PredicateEvaluator& evaluator, Run& run) {
  if (read_ahead_) return read_ahead_->Next([&] { return Cut(evaluator, nullptr); });
  while (true) {
    if (std::optional<Tile> tile = NextOfRun(evaluator, run)) return tile;
    if (std::optional<Tile> tile = Cut(evaluator, &run); tile || run.next == run.end) return tile;
  }
}

std::optional<Tile> Scan::NextOfRun(PredicateEvaluator& evaluator, Run& run) {
  while (true) {
    if (std::optional<Tile> tile = TakeTile(run.current, run.number)) return tile;
    run.current = {};
    if (run.next == run.end) return std::nullopt;
    Prepare(run.next++, evaluator, run.current);
  }
}

size_t Scan::EndOfRun(size_t first) const {
  constexpr size_t kMostFiles = 64;
  constexpr uint64_t kMostRows = 64 << 10;
  const std::vector<CollectionFile>& files = collection_->files();
  size_t end = first;
  for (uint64_t rows = 0; end < std::min(first + kMostFiles, files.size()) && files[end].layout != nullptr &&
                          files[end].rows <= kMostRows - rows;
       ++end)
    rows += files[end].rows;
  return end;
}

std::optional<Tile> Scan::Cut(PredicateEvaluator& evaluator, Run* run) {
  const size_t file_count = collection_->files().size();
  std::unique_lock lock(mutex_);
  cache_reservation_.GrowTo(cache_.size_bytes());
  while (!pending_.empty() || next_file_ < file_count) {
    runtime_.CheckCancelled();
    if (!pending_.empty() && pending_.front().is_ready) {
      if (pending_.front().failure) std::rethrow_exception(pending_.front().failure);
      if (std::optional<Tile> tile = TakeTile(pending_.front(), next_tile_++)) return tile;
      pending_.pop_front();
    } else if (next_file_ < file_count && !ranges_.MayMatch(next_file_)) {
      double rows = 0;
      while (next_file_ < file_count && !ranges_.MayMatch(next_file_))
        rows += static_cast<double>(collection_->files()[next_file_++].rows);
      rows_done_ += rows;
    } else if (const size_t end = run != nullptr ? EndOfRun(next_file_) : 0; end > next_file_) {
      if (pending_.empty()) {
        *run = {std::exchange(next_file_, end), end, next_tile_++};
        return std::nullopt;
      }
      file_is_ready_.wait(lock);
    } else if (next_file_ < file_count && pending_.size() < kFilesAheadPerThread * runtime_.threads()) {
      const size_t number = next_file_++;
      Pending& pending = pending_.emplace_back();
      lock.unlock();
      try {
        Prepare(number, evaluator, pending);
      } catch (...) {
        pending.failure = std::current_exception();
      }
      lock.lock();
      pending.is_ready = true;
      file_is_ready_.notify_all();
    } else {
      file_is_ready_.wait(lock);
    }
  }
  return std::nullopt;
}

std::optional<Tile> Scan::TakeTile(Pending& pending, uint64_t number) {
  for (; pending.pass < pending.tilers.size(); ++pending.pass) {
    std::optional<Selection> selection = pending.tilers[pending.pass].Next();
    const auto is_dead = [&](const LiveChunks& chunks) { return !chunks.Touches(*selection); };
    while (selection && std::ranges::any_of(pending.live_chunks, is_dead))
      selection = pending.tilers[pending.pass].Next();
    if (!selection) continue;
    if (!std::exchange(pending.has_started, true)) ++files_read_;
    Tile tile(pending.file, std::move(*selection));
    tile.number = number;
    tile.pass = &pending.file->passes[pending.pass];
    rows_done_ += static_cast<double>(tile.rows) * pending.rows_per_selected;
    return tile;
  }
  if (!pending.has_started && pending.rows > 0) rows_done_ += pending.rows;
  return std::nullopt;
}

std::shared_ptr<FileScan> Scan::OpenFile(size_t number, PredicateEvaluator& evaluator) {
  const CollectionFile& entry = collection_->files()[number];
  if (!ranges_.MayMatch(number)) return nullptr;
  if (read_ahead_) read_ahead_->ReachFile(number, [&](size_t other) { return ranges_.MayMatch(other); });
  collection_->CheckReadable(number);
  if (entry.rows == 0) return nullptr;
  auto file = std::make_shared<FileScan>(number, collection_->InfoOf(number).path, collection_->TableOf(number));
  file->fields.reserve(request_.slots.size());
  for (const ScanSlot& slot : request_.slots) {
    const Field& field =
        file->fields.emplace_back(slot.column ? FieldOf(*file, entry, collection_->columns()[*slot.column])
                                              : Field{.axes = file->AxesOf(slot.placing_slots), .is_computed = true});
    if (field.array) chunks_met_ += ChunkCount(*field.array);
  }
  file->selection = SelectAll(file->table->shape());
  if (const Share* share = collection_->source().share.get(); share != nullptr && share->pieces.at(number).slab) {
    const Slab slab = share->pieces[number].slab.value();
    if (slab.axis >= file->selection.size()) throw Error("{}: it has changed since the query was split", file->path);
    file->selection[slab.axis] = file->selection[slab.axis].Intersect(IndexSet(slab.range));
    if (file->selection[slab.axis].empty()) return nullptr;
  }
  if (!collection_->source().nearest.empty() && !collection_->nearest().Narrow(*file, evaluator.reading(), runtime_))
    return nullptr;
  // What pruning decodes, the tiles will want again.
  file->sharing.assign(file->fields.size(), Sharing::kShared);
  ranges_.LearnCoordinates(*file, evaluator.reading());
  if (request_.prune)
    return Prune(file, request_.predicates, evaluator, collection_->files().size() > 1 ? &masks_ : nullptr) ? file
                                                                                                            : nullptr;
  for (size_t i = 0; i < request_.predicates.size(); ++i) {
    if (!request_.predicates[i].is_hint) file->row_predicates.push_back(i);
  }
  return file;
}

void Scan::Prepare(size_t number, PredicateEvaluator& evaluator, Pending& pending) {
  pending.rows = static_cast<double>(collection_->files()[number].rows);
  const bool skips = collection_->source().skips_unreadable;
  try {
    const std::shared_ptr<FileScan> file = OpenFile(number, evaluator);
    if (!file) return;
    ranges_.LearnData(*file, evaluator.reading());
    pending.live_chunks = ranges_.PruneChunks(*file);
    if (std::ranges::any_of(file->selection, &IndexSet::empty)) return;
    if (skips)
      std::ranges::copy(std::views::iota(size_t{0}, file->fields.size()), std::back_inserter(file->cached_slots));
    PlanTiles(file, pending);
    // Whether the file is skipped must not depend on which thread is first, so its first rows are tried here.
    for (size_t pass = 0; skips && pass < file->passes.size(); ++pass) {
      evaluator.TryReading({file, Tiler(pending.tilers[pass]).Next().value()}, file->passes[pass].slots);
    }
  } catch (const Error& error) {
    if (!skips) throw;
    runtime_.Notify(std::format("skipped {}", error.what()));
    pending.tilers.clear();
  }
}

void Scan::PlanTiles(const std::shared_ptr<FileScan>& file, Pending& pending) const {
  const Shape& grid = file->table->shape();
  file->passes = PlanPasses(*file, request_.parts, request_.predicates);
  double selected = 0;
  for (const Pass& pass : file->passes) {
    std::vector<const Field*> fields;
    fields.reserve(pass.slots.size());
    for (const size_t slot : pass.slots) fields.push_back(&file->fields[slot]);
    TileShape tiles = ChooseTileShape(grid, pass.selection, fields);
    for (const size_t slot : pass.slots) {
      const Field& field = file->fields[slot];
      const bool is_coordinate = field.array && field.array->is_chunked() && field.axes.size() < grid.size();
      if (!is_coordinate && std::ranges::count(file->cached_slots, slot) == 0)
        file->sharing[slot] = SharingOf(field, grid, tiles);
    }
    selected += static_cast<double>(CellCount(ShapeOf(pass.selection)));
    pending.tilers.emplace_back(pass.selection, std::move(tiles));
  }
  pending.rows_per_selected = pending.rows / selected;
  pending.file = file;
}

void Scan::AddCounts(ReadCounts counts) {
  chunks_read_ += counts.chunks;
  bytes_read_ += counts.bytes;
}

ScanCounts Scan::counts() const {
  const uint64_t bytes = collection_->bytes();
  ScanCounts counts{.files_read = files_read_, .chunks_read = chunks_read_, .bytes_read = bytes_read_};
  counts.files_skipped = collection_->files().size() - counts.files_read;
  counts.chunks_skipped = std::max<uint64_t>(chunks_met_, counts.chunks_read) - counts.chunks_read;
  counts.bytes_skipped = std::max(bytes, counts.bytes_read) - counts.bytes_read;
  return counts;
}

}  // namespace beacon
