#include "scan/range_pruning.h"

#include <algorithm>

#include "common/checked.h"
#include "scan/partitions.h"
#include "scan/row_mask.h"

namespace beacon {
namespace {

// One thread reads a column up to this size for its range alone.
constexpr uint64_t kMaxLearntCells = 4 << 20;

uint64_t CellsOf(const FileScan& file, size_t slot) {
  uint64_t cells = 1;
  for (const size_t axis : file.fields[slot].axes) cells *= file.table->shape()[axis];
  return cells;
}

bool IsData(const FileScan& file, size_t slot) {
  return CellsOf(file, slot) == file.table->rows() && file.table->rows() > 1;
}

// What containers record of one column.
class RecordedRanges {
 public:
  explicit RecordedRanges(const std::string& name) : name_(name) {}

  ValueRange Of(const Collection& collection, size_t file) try {
    const CollectionFile& entry = collection.files()[file];
    const Table* table = entry.layout != nullptr ? &entry.layout->sample() : entry.table.get();
    if (table == nullptr || table->is_ragged()) return {};
    if (table != last_table_) {
      column_ = entry.schema->Find(name_);
      field_ = table->FieldOf(*column_);
      last_table_ = table;
    }
    const Member& member = *collection.MemberOf(file);
    if (column_->kind == ColumnKind::kGroupAttribute && entry.layout != nullptr) {
      const Attribute attribute = member.container->RootAttribute(member.number, column_->attribute);
      return RangeOfAttribute(&attribute);
    }
    if (field_.attribute != nullptr) return RangeOfAttribute(field_.attribute);
    // _Unsigned changes the order.
    if (column_->kind != ColumnKind::kVariable ||
        field_.encoding.stored != table->dataset().variables[column_->owner].type)
      return {};
    const std::optional<StoredRange> range = member.container->RangeOf(member.number, column_->owner);
    return range ? RangeOfStored(field_.encoding, *range) : ValueRange();
  } catch (const Error&) {
    last_table_ = nullptr;
    return {};  // Statistics only save time.
  }

 private:
  const std::string& name_;
  const Table* last_table_ = nullptr;
  const ColumnInfo* column_ = nullptr;
  Field field_;
};

}  // namespace

RangePruning::RangePruning(std::shared_ptr<const Collection> collection, const ScanRequest& request, RangeTest test,
                           Runtime& runtime)
    : collection_(std::move(collection)),
      request_(request),
      test_(std::move(test)),
      runtime_(runtime),
      may_match_(collection_->files().size(), 1) {
  for (size_t i = 0; request.prune && i < request.predicates.size(); ++i) {
    const std::vector<size_t>& slots = request.predicates[i].slots;
    if (!std::ranges::all_of(slots, [&](size_t slot) { return request.slots[slot].column.has_value(); })) continue;
    predicates_.push_back(i);
    for (const size_t slot : slots) {
      const Column& column = ColumnOf(slot);
      records_[slot] = column.origin == Origin::kFile ? &collection_->index().RangesOf(column.name, runtime) : nullptr;
    }
  }
  if (predicates_.empty()) return;
  ForEachParallel(runtime, CeilDivide(may_match_.size(), kBatchRows), [&](size_t batch) {
    DecideOnFiles(batch * kBatchRows, std::min(kBatchRows, may_match_.size() - (batch * kBatchRows)));
  });
}

void RangePruning::DecideOnFiles(size_t first, size_t count) {
  const std::span<uint8_t> keep = std::span(may_match_).subspan(first, count);
  std::map<size_t, std::vector<ValueRange>> ranges;
  RangesBySlot views;
  for (const size_t predicate : predicates_) {
    if (!AnyRow(keep.data(), count)) return;
    for (const size_t slot : request_.predicates[predicate].slots) {
      if (!ranges.contains(slot)) views[slot] = ranges[slot] = FileRanges(slot, first, count);
    }
    test_(predicate, views, keep);
  }
}

std::vector<ValueRange> RangePruning::FileRanges(size_t slot, size_t first, size_t count) const {
  const Column& column = ColumnOf(slot);
  const std::vector<std::string_view>* records = records_.at(slot);
  std::vector<ValueRange> ranges(count);
  RecordedRanges recorded(column.name);
  for (size_t file = first; file < first + count; ++file) {
    if (may_match_[file] == 0) continue;
    const FileSchema* schema = collection_->files()[file].schema;
    if (records == nullptr) {
      const Attribute value = PathValue(column, collection_->InfoOf(file).path);
      ranges[file - first] = RangeOfAttribute(&value);
    } else if (!(*records)[file].empty()) {
      ranges[file - first] = ColumnRanges::DecodeWhole((*records)[file]);
    } else if (schema != nullptr && schema->Find(column.name) == nullptr) {
      ranges[file - first] = ValueRange::OnlyNulls();
    } else if (schema != nullptr && collection_->MemberOf(file) != nullptr) {
      ranges[file - first] = recorded.Of(*collection_, file);
    }
  }
  return ranges;
}

bool RangePruning::IsWorthLearning(const FileScan& file, size_t slot) const {
  const Field& field = file.fields[slot];
  const std::vector<std::string_view>* records = records_.at(slot);
  return records != nullptr && (field.array || field.attribute != nullptr) &&
         collection_->index().CanRememberRanges(file.number) &&
         ((*records)[file.number].empty() ||
          (!RangedChunks(field).empty() && !ColumnRanges::DecodeWhole((*records)[file.number]).is_known));
}

void RangePruning::Learn(const FileScan& file, size_t slot, ReadContext& reading) const try {
  const Field& field = file.fields[slot];
  // Chunks stay in the cache for the scan. Other bytes it reads again, and should count once.
  const ReadCounts before = reading.counts;
  const ColumnRanges ranges = ReadRanges(field, reading, [&] { runtime_.CheckCancelled(); });
  if (field.array && !field.array->is_chunked()) reading.counts = before;
  collection_->index().RememberRanges(file.number, field.name, ranges.Encode());
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): if the query needs what is damaged, it will say so.
}

void RangePruning::LearnCoordinates(const FileScan& file, ReadContext& reading) const {
  for (const auto& [slot, records] : records_) {
    const bool is_small = CellsOf(file, slot) <= kMaxLearntCells && (!IsData(file, slot) || file.IsCoordinate(slot));
    if (is_small && IsWorthLearning(file, slot)) Learn(file, slot, reading);
  }
}

void RangePruning::LearnData(FileScan& file, ReadContext& reading) const {
  for (const auto& [slot, records] : records_) {
    if (!IsData(file, slot) || !IsWorthLearning(file, slot)) continue;
    const Field& field = file.fields[slot];
    if (!RangedChunks(field).empty()) {
      // The last tile of the file may outlive the scan.
      const auto keep = [collection = collection_, number = file.number, name = field.name](const std::string& record) {
        collection->index().RememberRanges(number, name, record);
      };
      file.recorders[slot] =
          std::make_shared<ChunkRangeRecorder>(field, ColumnRanges::Decode((*records)[file.number]), keep);
    } else if (!file.IsCoordinate(slot) && file.table->rows() <= kMaxLearntCells &&
               file.selection == SelectAll(file.table->shape())) {
      Learn(file, slot, reading);
      if (field.array->is_chunked()) file.cached_slots.push_back(slot);
    }
  }
}

std::vector<LiveChunks> RangePruning::PruneChunks(FileScan& file) const {
  std::vector<LiveChunks> all;
  for (const size_t predicate : predicates_) {
    const std::vector<size_t>& slots = request_.predicates[predicate].slots;
    if (slots.size() != 1 || records_.at(slots[0]) == nullptr ||
        !std::ranges::binary_search(file.row_predicates, predicate))
      continue;
    const Field& field = file.fields[slots[0]];
    const Shape counts = RangedChunks(field);
    if (counts.empty()) continue;
    const std::vector<ValueRange> chunks = ColumnRanges::Decode((*records_.at(slots[0]))[file.number]).chunks;
    if (chunks.size() != CellCount(counts)) continue;
    std::vector<uint8_t> is_live(chunks.size(), 1);
    for (size_t first = 0; first < chunks.size(); first += kBatchRows) {
      const size_t count = std::min(kBatchRows, chunks.size() - first);
      test_(predicate, {{slots[0], std::span(chunks).subspan(first, count)}}, std::span(is_live).subspan(first, count));
    }
    all.emplace_back(field, std::move(is_live)).Narrow(file.selection);
  }
  return all;
}

}  // namespace beacon
