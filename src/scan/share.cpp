#include "scan/share.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/checked.h"
#include "scan/collection.h"

namespace beacon {
namespace {

// Opening a file takes about as long as reading this many cells.
constexpr double kRowsAFile = 20'000;
constexpr double kUnitsAShare = 32;

struct Unit {
  size_t file;
  std::optional<Slab> slab;
};

// Slabs of whole chunks, each with about `rows` of the selected ones.
void AddSlabs(size_t file, const Workload& work, double rows, std::vector<Unit>& units, std::vector<double>& weights) {
  const double rows_an_index = static_cast<double>(work.rows) / static_cast<double>(work.indexes.count());
  const uint64_t length = CeilDivide(static_cast<uint64_t>(rows / rows_an_index) + 1, work.step) * work.step;
  const size_t first = units.size();
  for (const IndexRange range : work.indexes.ranges()) {
    for (uint64_t begin = range.begin / length * length; begin < range.end; begin += length) {
      if (units.size() == first || units.back().slab->range.begin != begin) {
        units.push_back({file, Slab{work.axis, {begin, begin + length}}});
        weights.push_back(0);
      }
      weights.back() +=
          rows_an_index * static_cast<double>(std::min(range.end, begin + length) - std::max(range.begin, begin));
    }
  }
}

void AddUnit(const Collection& collection, const Unit& unit, bool continues_file, Share& share) {
  if (continues_file && unit.slab) {
    share.pieces.back().slab.value().range.end = unit.slab->range.end;
    return;
  }
  const Member* member = collection.MemberOf(unit.file);
  const FileInfo& file = member != nullptr ? member->container->file : collection.InfoOf(unit.file);
  if (member != nullptr) share.snapshot = member->container->snapshot;
  if (share.files.empty() || share.files.back().path != file.path) share.files.push_back(file);
  share.pieces.push_back({share.files.size() - 1, member != nullptr ? member->number : 0, unit.slab});
}

}  // namespace

void PutFile(const FileInfo& file, std::string& out) {
  PutText(file.path, out);
  PutText(file.etag, out);
  Put(file.size, out);
  Put(file.modified_ns, out);
}

FileInfo GetFile(RecordReader& reader) {
  FileInfo file{std::string(reader.GetText())};
  file.etag = reader.GetText();
  file.size = reader.Get<uint64_t>();
  file.modified_ns = reader.Get<int64_t>();
  return file;
}

std::string Share::Encode() const {
  std::string record;
  PutText(snapshot, record);
  Put(columns.size(), record);
  for (const Column& column : columns) {
    PutText(column.name, record);
    Put(column.type, record);
    Put(column.is_hidden, record);
    Put(column.origin, record);
  }
  Put(files.size(), record);
  for (const FileInfo& file : files) PutFile(file, record);
  for (const Piece& piece : pieces) Put(piece, record);
  return record;
}

Share Share::Decode(std::string_view record) {
  RecordReader reader(record);
  Share share{.snapshot = std::string(reader.GetText())};
  for (auto count = reader.Get<size_t>(); count > 0; --count) {
    share.columns.push_back(
        {std::string(reader.GetText()), reader.Get<ColumnType>(), reader.Get<bool>(), reader.Get<Origin>()});
  }
  for (auto count = reader.Get<size_t>(); count > 0; --count) share.files.push_back(GetFile(reader));
  while (!reader.is_at_end()) share.pieces.push_back(reader.Get<Piece>());
  return share;
}

Workload Workload::Of(const FileScan& file, ShareOptions options) {
  Workload work{CellCount(ShapeOf(file.selection))};
  const auto largest = std::ranges::max_element(file.fields, {}, [](const Field& field) { return field.axes.size(); });
  uint64_t most_steps = 1;
  // The outermost axis that has plenty of chunks, or else the one with the most.
  const uint64_t plenty = 2 * std::max(options.count, work.rows / options.most_rows);
  for (size_t axis = 0; work.rows > 0 && axis < file.selection.size() && most_steps < plenty; ++axis) {
    uint64_t step = 1;
    if (largest != file.fields.end() && largest->array && largest->array->is_chunked()) {
      const size_t own = std::ranges::find(largest->axes, axis) - largest->axes.begin();
      if (own < largest->axes.size()) step = largest->array->chunk_shape()[own];
    }
    const uint64_t steps = CeilDivide(file.selection[axis].count(), step);
    if (steps <= most_steps) continue;
    most_steps = steps;
    work = {work.rows, axis, step, file.selection[axis]};
  }
  return work;
}

std::vector<size_t> Deal(std::span<const double> weights, uint64_t count) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<size_t> shares;
  double done = 0;
  double last_place = 0;
  for (const double weight : weights) {
    const double place = std::floor((done + (weight / 2)) / total * static_cast<double>(count));
    shares.push_back(shares.empty() ? 0 : shares.back() + (place > last_place ? 1 : 0));
    last_place = place;
    done += weight;
  }
  return shares;
}

std::vector<Share> CutShares(const Collection& collection, std::span<const Workload> workloads, ShareOptions options) {
  constexpr double kMostShares = 1'000'000;
  double rows = 0;
  for (const Workload& work : workloads) rows += static_cast<double>(work.rows);
  const double count =
      std::min(std::max(static_cast<double>(options.count), std::ceil(rows / static_cast<double>(options.most_rows))),
               kMostShares);
  const double unit_rows = rows / count / kUnitsAShare;
  std::vector<Unit> units;
  std::vector<double> weights;
  for (size_t file = 0; file < workloads.size(); ++file) {
    const Workload& work = workloads[file];
    if (work.step != 0 && static_cast<double>(work.rows) > 2 * unit_rows) {
      AddSlabs(file, work, unit_rows, units, weights);
    } else if (work.rows > 0) {
      units.push_back({file});
      weights.push_back(static_cast<double>(work.rows) + kRowsAFile);
    }
  }
  const std::vector<size_t> numbers = Deal(weights, static_cast<uint64_t>(count));
  std::vector<Share> shares(numbers.empty() ? 0 : numbers.back() + 1, {collection.columns()});
  for (size_t i = 0; i < units.size(); ++i) {
    const bool continues_file = i > 0 && numbers[i - 1] == numbers[i] && units[i - 1].file == units[i].file;
    AddUnit(collection, units[i], continues_file, shares[numbers[i]]);
  }
  return shares;
}

}  // namespace beacon
