#include "sql/arrays/batch_reader.h"

#include <algorithm>

#include "common/error.h"
#include "duckdb/common/error_data.hpp"

namespace beacon {

BatchReader::BatchReader(duckdb::ClientContext& context, const ScanPlan& plan, Scan& scan, Runtime& runtime)
    : context_(context),
      plan_(plan),
      scan_(scan),
      runtime_(runtime),
      reservation_(runtime),
      reading_(&scan.cache()),
      tests_(plan.request().predicates.size()),
      is_filled_(plan.slot_types().size()) {
  const duckdb::vector<duckdb::LogicalType>& types = plan.slot_types();
  columns_.reserve(types.size());
  for (size_t slot = 0; slot < types.size(); ++slot) columns_.emplace_back(slot, types[slot]);
  if (!types.empty()) batch_.Initialize(context, types);
}

bool BatchReader::NextTile() {
  tile_ = {};
  std::optional<Tile> tile = scan_.Next(*this);
  if (!tile) {
    StartTile({});
    return false;
  }
  StartTile(std::move(*tile));
  try {
    reservation_.GrowTo(TileBytes(tile_));
  } catch (const duckdb::OutOfMemoryException&) {
    throw Error("{}: its chunks need {} MiB a thread, which the memory limit does not leave", tile_.file->path,
                TileBytes(tile_) >> 20);
  }
  const std::vector<CellMask>& masks = tile_.file->masks;
  masks_.resize(masks.size());
  for (size_t i = 0; i < masks.size(); ++i) masks_[i].Load(tile_, masks[i], reading_);
  return true;
}

bool BatchReader::NextBatch() {
  while (StartBatch()) {
    for (const TileElements& mask : masks_) ApplyMask(mask);
    for (const size_t predicate : tile_.file->row_predicates) {
      if (passed_count_ != 0) ApplyPredicate(predicate);
    }
    if (passed_count_ != 0) return true;
  }
  return false;
}

duckdb::Vector& BatchReader::Column(size_t slot) {
  if (is_filled_[slot] == 0) columns_[slot].Read(tile_, first_row_, batch_.size(), reading_, batch_.data[slot]);
  is_filled_[slot] = 1;
  return batch_.data[slot];
}

bool BatchReader::Evaluate(size_t predicate, const Tile& tile, std::span<uint8_t> keep) {
  if (plan_.IsChanging(predicate)) tests_[predicate].executor.reset();
  std::ranges::fill(keep, 0);
  StartTile(tile);
  while (StartBatch()) {
    for (const size_t slot : plan_.request().predicates[predicate].slots) Column(slot);
    try {
      ApplyPredicate(predicate);
    } catch (const duckdb::Exception&) {
      // The row that fails may be one that other conditions remove. If it is not, the rows will fail the same way.
      tests_[predicate].executor.reset();
      return false;
    }
    const duckdb::SelectionVector* rows = passed();
    for (size_t i = 0; i < passed_count_; ++i) keep[first_row_ + (rows != nullptr ? rows->get_index(i) : i)] = 1;
  }
  return true;
}

void BatchReader::StartTile(Tile tile) {
  tile_ = std::move(tile);
  next_row_ = 0;
  for (ColumnReader& column : columns_) column.StartTile();
}

bool BatchReader::StartBatch() {
  if (next_row_ >= tile_.rows) return false;
  runtime_.CheckCancelled();
  first_row_ = next_row_;
  passed_count_ = std::min<uint64_t>(STANDARD_VECTOR_SIZE, tile_.rows - first_row_);
  next_row_ += passed_count_;
  batch_.Reset();
  batch_.SetCardinality(passed_count_);
  std::ranges::fill(is_filled_, 0);
  return true;
}

void BatchReader::ApplyMask(const TileElements& mask) {
  mask.broadcast().ValuesOf(first_row_, {spare_.data(), batch_.size()});
  const bool all_passed = passed() == nullptr;
  size_t kept = 0;
  for (size_t i = 0; i < passed_count_; ++i) {
    const size_t row = all_passed ? i : passed_.data()[i];
    passed_.data()[kept] = row;
    kept += mask.data()[spare_.data()[row]];
  }
  passed_count_ = kept;
}

void BatchReader::ApplyPredicate(size_t predicate) {
  Test& test = tests_[predicate];
  if (!test.executor) {
    test.condition = plan_.ConditionNow(predicate);
    test.executor = duckdb::make_uniq<duckdb::ExpressionExecutor>(context_, *test.condition);
  }
  for (const size_t slot : plan_.request().predicates[predicate].slots) Column(slot);
  passed_count_ = test.executor->SelectExpression(batch_, spare_, passed(), passed_count_);
  std::swap(passed_, spare_);
}

}  // namespace beacon
