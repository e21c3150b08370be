#include "export/array_export.h"

#include <algorithm>
#include <deque>
#include <format>

#include "common/text.h"
#include "export/attribute_columns.h"
#include "export/coding.h"
#include "export/slabs.h"

namespace beacon {
namespace {

constexpr uint64_t kSlabCells = 1 << 20;
constexpr uint64_t kSlabTextBytes = 16 << 20;
// Scattered points would make a grid of nothing but gaps.
constexpr long double kCellsAlwaysAllowed = 100e6;
constexpr long double kMostCellsARow = 1000;

}  // namespace

class ArrayExport::Output {
 public:
  Output(ArrayExport& source, const ParallelFor& parallel) : source_(source), parallel_(parallel) {
    for (const Spool::Batch& batch : source.batches_) rows_ += batch.rows;
  }

  void Write(const std::function<void(const std::string&)>& notify) {
    FindAxes();
    const Slabs slabs(shape_, SlabCells());
    const PiecesBySlab pieces =
        axes_.empty() ? PlaceInOrder(source_.batches_, slabs)
                      : PlaceOnGrid(source_.batches_, source_.columns_, axes_, slabs, source_.spool_, parallel_);
    Define(slabs, notify);
    writer_ = source_.options_.make_writer(source_.local_path_, dataset_);
    for (size_t axis = 0; axis < axes_.size() && rows_ > 0; ++axis) {
      const ColumnValues values = axes_[axis].values->Values();
      Buffer cells;
      codings_[axis].Store(values, shape_[axis], nullptr,
                           cells.Reset(shape_[axis] * ElementSize(dataset_.variables[axis].type)).data());
      writer_->Write(axis, {{0}, {shape_[axis]}}, cells.data());
    }
    parallel_(slabs.count(), [&](size_t slab) { WriteSlab(slabs, slab, pieces[slab]); });
    writer_->Close();
  }

 private:
  void FindAxes() {
    for (const size_t column : source_.options_.dimensions)
      axes_.push_back({column, ExportAxis::For(source_.columns_[column])});
    parallel_(axes_.size(), [&](size_t axis) {
      ColumnValues values;
      for (const Spool::Batch& batch : source_.batches_) {
        const Spool::Part& part = batch.parts[axes_[axis].column];
        const uint64_t rows = part.is_constant ? 1 : batch.rows;
        source_.spool_.Get(part, {0, rows}, values);
        axes_[axis].values->Add(values, rows);
      }
      axes_[axis].values->Finish();
    });
    long double cells = 1;
    for (const GridAxis& axis : axes_) cells *= shape_.emplace_back(axis.values->size());
    if (cells > std::max(kCellsAlwaysAllowed, kMostCellsARow * rows_)) {
      throw Error(
          "the dimension columns span a grid of {:.0f} cells for only {} rows; leave them out to write a flat table",
          cells, rows_);
    }
    if (axes_.empty()) shape_ = {rows_};
  }

  uint64_t SlabCells() const {
    uint64_t width = 1;
    for (const ColumnSummary& summary : source_.summaries_)
      width =
          std::max(width, std::min(summary.longest_text, (2 * summary.text_bytes / std::max<uint64_t>(rows_, 1)) + 40));
    return std::clamp<uint64_t>(kSlabTextBytes / width, 1, kSlabCells);
  }

  // The coordinates come first.
  void Define(const Slabs& slabs, const std::function<void(const std::string&)>& notify) {
    const std::vector<ExportColumn>& columns = source_.columns_;
    const std::vector<size_t>& dimensions = source_.options_.dimensions;
    const AttributeColumns attributes(columns, source_.batches_, source_.spool_, dimensions);
    written_ = dimensions;
    for (size_t column = 0; column < columns.size(); ++column) {
      if (!attributes.Takes(column) && std::ranges::count(dimensions, column) == 0) written_.push_back(column);
    }
    LegalNames names;
    for (const size_t column : written_) {
      const bool is_axis = codings_.size() < axes_.size();
      NewVariable variable = codings_
                                 .emplace_back(columns[column], source_.summaries_[column], CellCount(shape_),
                                               !is_axis && CellCount(shape_) > rows_)
                                 .variable();
      variable.name = names.Claim(columns[column].name);
      if (variable.name != columns[column].name)
        notify(std::format("the column '{}' is written as '{}'", columns[column].name, variable.name));
      if (is_axis) {
        const size_t axis = dataset_.dimensions.size();
        dataset_.dimensions.push_back({variable.name, shape_[axis]});
        variable.dimensions = {axis};
        variable.chunk_shape = {std::max<uint64_t>(shape_[axis], 1)};
        if (!IsInteger(variable.type)) variable.fill.clear();
      } else {
        for (size_t axis = 0; axis < shape_.size(); ++axis) variable.dimensions.push_back(axis);
        variable.chunk_shape = slabs.chunk_shape();
      }
      if (is_axis || !source_.options_.pads_text) variable.text_width = 0;
      attributes.AddTo(columns[column].name, variable.attributes);
      dataset_.variables.push_back(std::move(variable));
    }
    if (axes_.empty()) dataset_.dimensions.push_back({names.Claim("obs"), rows_});
    attributes.AddTo("", dataset_.attributes);
    AddHistory(source_.options_.history, dataset_.attributes);
    dataset_.compression_level = source_.options_.compression_level;
  }

  void WriteSlab(const Slabs& slabs, uint64_t slab, const std::vector<SlabPiece>& pieces) const {
    const IndexRange range = slabs.CellsOf(slab);
    std::vector<ColumnValues> offsets(pieces.size());
    std::vector<uint8_t> is_taken(axes_.empty() ? 0 : range.size());
    uint64_t rows = 0;
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (pieces[i].offsets) source_.spool_.Get(*pieces[i].offsets, pieces[i].rows, offsets[i]);
      for (uint64_t row = 0; !axes_.empty() && row < pieces[i].rows.size(); ++row) {
        const uint64_t offset =
            pieces[i].offsets ? offsets[i].elements.as<uint32_t>()[row] : pieces[i].first_offset + row;
        if (std::exchange(is_taken[offset], 1) != 0) RefuseDuplicate(range.begin + offset);
      }
      rows += pieces[i].rows.size();
    }
    Buffer cells;
    std::deque<ColumnValues> values(1);
    for (size_t variable = axes_.size(); variable < written_.size(); ++variable) {
      const ElementType type = dataset_.variables[variable].type;
      cells.Reset(range.size() * ElementSize(type));
      if (rows < range.size()) codings_[variable].Fill(cells.bytes());
      for (size_t i = 0; i < pieces.size(); ++i) {
        const SlabPiece& piece = pieces[i];
        if (type == ElementType::kText) values.emplace_back();  // The cells point into all of them.
        source_.spool_.Get(source_.batches_[piece.batch].parts[written_[variable]], piece.rows, values.back());
        codings_[variable].Store(values.back(), piece.rows.size(), offsets[i].elements.as<uint32_t>(),
                                 cells.data() + (piece.offsets ? 0 : piece.first_offset * ElementSize(type)));
      }
      writer_->Write(variable, slabs.BoxOf(slab), cells.data());
      values.resize(1);
    }
  }

  [[noreturn]] void RefuseDuplicate(uint64_t cell) const {
    std::vector<std::string> place(axes_.size());
    for (size_t axis = axes_.size(); axis-- > 0; cell /= shape_[axis]) {
      const ExportColumn& column = source_.columns_[axes_[axis].column];
      const uint64_t index = cell % shape_[axis];
      place[axis] = column.ticks_per_day != 0
                        ? std::format("{} number {}", column.name, index + 1)
                        : std::format("{} = {}", column.name, axes_[axis].values->Describe(index));
    }
    throw Error("duplicate cell: several rows have {}; aggregate them, or name more dimension columns",
                Join(place, ", "));
  }

  ArrayExport& source_;
  const ParallelFor& parallel_;
  uint64_t rows_ = 0;
  std::vector<GridAxis> axes_;
  Shape shape_;
  std::vector<size_t> written_;  // The column of each variable.
  std::vector<Coding> codings_;
  NewDataset dataset_;
  std::unique_ptr<ArrayWriter> writer_;
};

ArrayExport::ArrayExport(std::string local_path, std::vector<ExportColumn> columns, ArrayExportOptions options)
    : local_path_(std::move(local_path)),
      columns_(std::move(columns)),
      options_(std::move(options)),
      spool_(local_path_ + "-rows", options_.memory_bytes),
      summaries_(columns_.size()) {}

void ArrayExport::Put(const ColumnValues& values, Spool::Batch& batch) {
  const size_t column = batch.parts.size();
  batch.parts.push_back(spool_.Put(columns_[column].type, values, batch.rows));
  const ColumnSummary summary = ColumnSummary::Of(columns_[column], values, batch.rows);
  const std::scoped_lock lock(mutex_);
  summaries_[column].Add(summary);
}

void ArrayExport::Finish(const ParallelFor& parallel, const std::function<void(const std::string&)>& notify) {
  Output(*this, parallel).Write(notify);
}

}  // namespace beacon
