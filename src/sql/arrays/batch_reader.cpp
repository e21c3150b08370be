#include "sql/arrays/batch_reader.h"

#include "common/error.h"

namespace beacon {

BatchReader::BatchReader(duckdb::ClientContext& client, const ScanPlan& plan, Scan& scan, Runtime& runtime)
    : plan_(plan),
      scan_(scan),
      runtime_(runtime),
      reservation_(runtime),
      reading_(&scan.cache()),
      rows_(plan.slots(), reading_),
      axes_(plan.slots(), reading_),
      terms_{client, rows_, axes_},
      tests_(plan.request().predicates.size()) {}

bool BatchReader::NextTile(bool only_own) {
  if (rows_.tile().pass != nullptr) RecordChunkRanges();
  rows_.StartTile({});
  std::optional<Tile> next = only_own ? scan_.NextOfRun(*this, run_) : scan_.Next(*this, run_);
  axes_.StartTile({});
  if (!next) return false;
  rows_.StartTile(std::move(*next));
  const Tile& tile = rows_.tile();
  try {
    reservation_.GrowTo(TileBytes(tile));
  } catch (const duckdb::OutOfMemoryException&) {
    throw Error("{}: its chunks need {} MiB a thread, which the memory limit does not leave", tile.file->path,
                TileBytes(tile) >> 20);
  }
  masks_.resize(tile.file->masks.size());
  for (size_t i = 0; i < masks_.size(); ++i) masks_[i].Load(tile, tile.file->masks[i], reading_);
  return true;
}

bool BatchReader::NextBatch() {
  constexpr uint64_t kBatchesBetweenRefreshes = 16;
  while (rows_.NextBatch()) {
    runtime_.CheckCancelled();
    const size_t count = rows_.size();
    passed_ = AllRows();
    for (const TileElements& mask : masks_) {
      RowMask& spread = passed_ == AllRows() ? all_masks_ : one_mask_;
      mask.broadcast().Spread(mask.data(), rows_.first_row(), count, spread.data());
      passed_ = Both(passed_, spread.data(), count, all_masks_);
    }
    for (const size_t predicate : rows_.tile().file->row_predicates) {
      if (!AnyRow(passed_, count)) break;
      Test& test = TestOf(predicate, rows_.batch_serial() % kBatchesBetweenRefreshes == 0);
      if (!test.on_rows) test.on_rows = CompileCondition(terms_, *test.condition);
      passed_ = test.on_rows->Filter(passed_);
    }
    if (AnyRow(passed_, count)) return true;
  }
  return false;
}

BatchReader::Test& BatchReader::TestOf(size_t predicate, bool refresh) {
  Test& test = tests_[predicate];
  if (!test.condition || (refresh && plan_.IsChanging(predicate))) {
    auto condition = plan_.ConditionNow(predicate);
    if (!test.condition || !condition->Equals(*test.condition)) test = {std::move(condition)};
  }
  return test;
}

bool BatchReader::Evaluate(size_t predicate, const Tile& tile, std::span<uint8_t> keep) {
  Test& test = TestOf(predicate, true);
  if (!test.on_axes) test.on_axes = std::make_unique<Formula>(terms_.client, *test.condition);
  return test.on_axes->EvaluateTile(axes_, tile, [&](duckdb::Vector& result) {
    runtime_.CheckCancelled();
    result.Flatten(axes_.size());
    const auto* truth = duckdb::FlatVector::GetData<bool>(result);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(result);
    for (size_t i = 0; i < axes_.size(); ++i) keep[axes_.first_row() + i] = validity.RowIsValid(i) && truth[i] ? 1 : 0;
  });
}

void BatchReader::TryReading(const Tile& tile, std::span<const size_t> slots) {
  for (axes_.StartTile(tile); axes_.NextBatch();) {
    for (const size_t slot : slots) axes_.Column(slot);
  }
}

void BatchReader::RecordChunkRanges() {
  const Tile& tile = rows_.tile();
  for (const auto& [slot, recorder] : tile.file->recorders) {
    const TileElements* elements = rows_.LoadedElements(slot);
    if (elements != nullptr && tile.pass->repeat == 1) recorder->Add(tile.selection, elements->data());
  }
}

}  // namespace beacon
