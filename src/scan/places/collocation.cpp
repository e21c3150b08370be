#include "scan/places/collocation.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "array/block_cache.h"
#include "array/memory_array.h"
#include "common/checked.h"
#include "scan/read_ahead.h"

namespace beacon {
namespace {

// A point's share of one time step of a file.
struct Visit {
  uint32_t point;
  uint64_t step;
  double weight;
};

struct Term {
  uint64_t cell;  // The chunk's number times its size, plus the place within it.
  double weight;  // Once read, times the value.
  uint32_t point;
};

struct GridFile {
  bool has_variable = false;
  bool is_constant_in_time = false;
  std::optional<size_t> time_place;
  std::optional<size_t> time_column;
  std::vector<double> times;

  const GridLayout* layout = nullptr;
  std::vector<Visit> visits;
  Shape shape;
  Shape chunk_shape;
  std::vector<Term> terms;
  std::vector<uint32_t> outside;
};

struct Step {
  double time;
  size_t file;
  uint64_t index;
};

Shape ChunkCounts(const GridFile& file) {
  Shape counts(file.shape.size());
  std::ranges::transform(file.shape, file.chunk_shape, counts.begin(), CeilDivide);
  return counts;
}

class Collocation {
 public:
  Collocation(const Collection& collection, const std::string& variable, std::span<const PointColumn> points,
              size_t count, CollocationOptions options, Runtime& runtime)
      : collection_(collection),
        variable_(variable),
        points_(points),
        options_(options),
        runtime_(runtime),
        parallel_(ParallelOnFiles(IsRemote(collection.source()), runtime)),
        layouts_(points, options.sampling, runtime),
        cache_(runtime.memory_limit() / 16, runtime.memory_limit() / 4),
        files_(collection.files().size()),
        values_(count) {}

  std::vector<double> Run() && {
    parallel_(files_.size(), [&](size_t file) { ReadTimes(file); });
    ListSteps();
    ShareOutPoints();
    parallel_(files_.size(), [&](size_t file) { FindCells(file); });
    ReadCells();
    bool is_any_inside = false;
    for (const GridFile& file : files_) {
      is_any_inside |= !file.terms.empty();
      for (const Term& term : file.terms) values_[term.point] += term.weight;
      for (const uint32_t point : file.outside) values_[point] = NAN;
    }
    if (!is_any_inside)
      runtime_.Notify(std::format("none of {} points lies within the grid of '{}'", values_.size(), variable_));
    return std::move(values_);
  }

 private:
  template <typename Work>
  void WithFile(size_t number, Work work) {
    runtime_.CheckCancelled();
    const FileScan open(number, collection_.InfoOf(number).path, collection_.TableOf(number));
    ReadContext reading(&cache_);
    WithErrorContext(
        [&] { return open.path; },
        [&] { work(*open.table, open.table->FieldOf(*collection_.files()[number].schema->Find(variable_)), reading); });
  }

  void ReadTimes(size_t number) {
    collection_.CheckReadable(number);
    const CollectionFile& entry = collection_.files()[number];
    GridFile& file = files_[number];
    file.has_variable = entry.rows > 0 && entry.schema->Find(variable_) != nullptr;
    if (!file.has_variable) return;
    WithFile(number, [&](const Table& table, const Field& variable, ReadContext& reading) {
      if (table.is_ragged() || !variable.array) throw Error("'{}' does not lie on a grid", variable_);
      const std::optional<size_t> found = FindRole(table, Role::kTime);
      if (!found) return;
      const Field time = table.VariableField(*found);
      const auto place = time.axes.empty() ? variable.axes.end() : std::ranges::find(variable.axes, time.axes[0]);
      file.is_constant_in_time = !time.axes.empty() && place == variable.axes.end();
      file.time_column = file.is_constant_in_time ? std::nullopt : ColumnFor(points_, time.name, Role::kTime);
      if (!file.time_column) return;
      if (time.type.value == ValueType::kModelTime) throw Error("the calendar of '{}' has no real dates", time.name);
      if (!points_[*file.time_column].is_time)
        throw Error("the points' '{}' must be a time", points_[*file.time_column].name);
      if (place != variable.axes.end()) file.time_place = place - variable.axes.begin();
      file.times = ReadNumbers(time, reading);
    });
  }

  // Files without a time all stand at time 0.
  void ListSteps() {
    std::optional<size_t> first;
    for (size_t number = 0; number < files_.size(); ++number) {
      const GridFile& file = files_[number];
      if (!file.has_variable) continue;
      first = first.value_or(number);
      time_column_ = files_[*first].time_column;
      if (file.time_column != time_column_)
        throw Error("{} and {} do not have the same time coordinate", PathOf(*first), PathOf(number));
      if (!time_column_) steps_.push_back({0, number, 0});
      for (uint64_t i = 0; i < file.times.size(); ++i) {
        if (!std::isnan(file.times[i])) steps_.push_back({file.times[i], number, i});
      }
    }
    std::ranges::stable_sort(steps_, {}, &Step::time);
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (i == 0 || steps_[i].time != steps_[i - 1].time) moments_.push_back(i);
    }
    moments_.push_back(steps_.size());
  }

  std::span<const Step> StepsAt(size_t moment) const {
    return std::span(steps_).subspan(moments_[moment], moments_[moment + 1] - moments_[moment]);
  }

  void ShareOutPoints() {
    std::vector<double> times(moments_.size() - 1);
    for (size_t i = 0; i < times.size(); ++i) times[i] = StepsAt(i)[0].time;
    std::vector<std::vector<Visit>> visits(times.size());
    const AxisLocator locator(std::move(times), false, options_.sampling, options_.time_tolerance);
    const std::span<const double> point_times = time_column_ ? points_[*time_column_].values() : std::span<double>();
    for (uint32_t point = 0; point < values_.size(); ++point) {
      const Neighbours found = locator.Locate(time_column_ ? point_times[point] : 0);
      if (found.count == 0) values_[point] = NAN;
      for (size_t i = 0; i < found.count; ++i) visits[found.indexes[i]].push_back({point, 0, found.weights[i]});
    }
    std::vector<bool> is_needed(files_.size());
    for (size_t moment = 0; moment < visits.size(); ++moment) {
      for (const Step& step : visits[moment].empty() ? std::span<const Step>() : StepsAt(moment))
        is_needed[step.file] = true;
    }
    parallel_(files_.size(), [&](size_t file) {
      if (is_needed[file]) ReadLayout(file);
    });
    for (size_t moment = 0; moment < visits.size(); ++moment) {
      if (!visits[moment].empty()) Assign(std::exchange(visits[moment], {}), StepsAt(moment));
    }
  }

  void ReadLayout(size_t number) {
    constexpr uint64_t kUnchunkedPiece = 4096;
    GridFile& file = files_[number];
    WithFile(number, [&](const Table& table, const Field& variable, ReadContext& reading) {
      file.layout = &layouts_.Of(table, *collection_.files()[number].schema, variable, file.time_place, reading);
      file.shape = variable.array->shape();
      file.chunk_shape = variable.array->is_chunked() ? variable.array->chunk_shape() : Shape(file.shape.size(), 1);
      if (!variable.array->is_chunked() && !file.shape.empty()) file.chunk_shape.back() = kUnchunkedPiece;
    });
  }

  // Of several files for one time, such as tiles, a point takes the first that holds it.
  void Assign(const std::vector<Visit>& visits, std::span<const Step> steps) {
    std::map<const GridLayout*, size_t> firsts;
    std::vector<Step> distinct;
    for (const Step& step : steps) {
      const auto [first, is_new] = firsts.try_emplace(files_[step.file].layout, step.file);
      if (is_new) distinct.push_back(step);
      if (is_new || files_[step.file].is_constant_in_time) continue;
      throw Error("{} and {} both have '{}' at the same places{}", PathOf(first->second), PathOf(step.file), variable_,
                  time_column_ ? " and time" : "; if they differ in time, the points need a column 'time'");
    }
    std::array<Neighbours, kMaxRank> unused;
    for (const Visit& visit : visits) {
      if (distinct.size() > 1) runtime_.CheckCancelled();
      const auto step = std::find_if(distinct.begin(), distinct.end() - 1, [&](const Step& other) {
        return files_[other.file].layout->Locate(visit.point, unused);
      });
      files_[step->file].visits.push_back({visit.point, step->index, visit.weight});
    }
  }

  void FindCells(size_t number) {
    GridFile& file = files_[number];
    if (file.visits.empty()) return;
    runtime_.CheckCancelled();
    const uint64_t chunk_cells = CellCount(file.chunk_shape);
    CheckedMultiply(chunk_cells, CellCount(ChunkCounts(file)));
    const Shape chunk_strides = StridesOf(ChunkCounts(file));
    const Shape strides = StridesOf(file.chunk_shape);
    const auto offset = [&](size_t axis, uint64_t index) {
      return (index / file.chunk_shape[axis] * chunk_strides[axis] * chunk_cells) +
             (index % file.chunk_shape[axis] * strides[axis]);
    };
    std::vector<Neighbours> by_axis(file.shape.size(), {1});
    for (const Visit& visit : std::exchange(file.visits, {})) {
      if (file.time_place) by_axis[*file.time_place].indexes[0] = visit.step;
      if (!file.layout->Locate(visit.point, by_axis)) {
        file.outside.push_back(visit.point);
        continue;
      }
      const size_t first = file.terms.size();
      file.terms.push_back({0, visit.weight, visit.point});
      for (size_t axis = 0; axis < by_axis.size(); ++axis) {
        const auto& [count, indexes, weights] = by_axis[axis];
        const std::array offsets{offset(axis, indexes[0]), count == 2 ? offset(axis, indexes[1]) : 0};
        for (size_t i = first, end = file.terms.size(); i < end; ++i) {
          const Term term = file.terms[i];
          file.terms[i] = {term.cell + offsets[0], term.weight * weights[0], term.point};
          if (count == 2) file.terms.push_back({term.cell + offsets[1], term.weight * weights[1], term.point});
        }
      }
    }
    if (CellCount(ChunkCounts(file)) > 1) std::ranges::stable_sort(file.terms, {}, &Term::cell);
  }

  struct Task {
    size_t file;
    std::vector<std::span<Term>> chunks;
  };

  void ReadCells() {
    constexpr uint64_t kTaskCells = 4 << 20;
    std::vector<Task> tasks;
    for (size_t number = 0; number < files_.size(); ++number) {
      std::vector<Term>& terms = files_[number].terms;
      const uint64_t cells = CellCount(files_[number].chunk_shape);
      for (auto first = terms.begin(); first != terms.end();) {
        const uint64_t limit = ((first->cell / cells) + 1) * cells;
        const auto end = std::find_if(first, terms.end(), [&](const Term& term) { return term.cell >= limit; });
        if (first == terms.begin() || tasks.back().chunks.size() * cells >= kTaskCells) tasks.push_back({number});
        tasks.back().chunks.emplace_back(std::exchange(first, end), end);
      }
    }
    parallel_(tasks.size(), [&](size_t i) {
      WithFile(tasks[i].file, [&](const Table& /*table*/, const Field& variable, ReadContext& reading) {
        WithErrorContext([&] { return std::format("'{}'", variable_); }, [&] { Read(tasks[i], variable, reading); });
      });
    });
  }

  void Read(const Task& task, const Field& variable, ReadContext& reading) {
    const GridFile& file = files_[task.file];
    const size_t rank = file.shape.size();
    const uint64_t cells = CellCount(file.chunk_shape);
    const Shape counts = ChunkCounts(file);
    std::vector<Box> boxes;
    for (const std::span<Term> terms : task.chunks) {
      Box& box = boxes.emplace_back(Shape(rank), Shape(rank));
      uint64_t chunk = terms[0].cell / cells;
      for (size_t axis = rank; axis-- > 0; chunk /= counts[axis]) {
        box.origin[axis] = chunk % counts[axis] * file.chunk_shape[axis];
        box.extent[axis] = std::min(file.chunk_shape[axis], file.shape[axis] - box.origin[axis]);
      }
    }
    if (IsRemote(collection_.source())) variable.array->Prefetch(boxes, reading);
    Reservation reservation(runtime_);
    const size_t size = variable.array->element_size();
    reservation.GrowTo(CheckedMultiply(3 * size, cells));
    Block block;
    std::vector<uint8_t> stored;
    std::vector<double> values;
    for (size_t i = 0; i < boxes.size(); ++i) {
      runtime_.CheckCancelled();
      variable.array->Read(boxes[i], reading, block);
      const std::span<Term> terms = task.chunks[i];
      const bool is_whole = block.shape == file.chunk_shape;
      const Shape strides = StridesOf(block.shape);
      stored.resize(terms.size() * size);
      for (size_t k = 0; k < terms.size(); ++k) {
        uint64_t rest = terms[k].cell % cells;
        uint64_t element = is_whole ? rest : 0;
        for (size_t axis = is_whole ? 0 : rank; axis-- > 0; rest /= file.chunk_shape[axis])
          element += rest % file.chunk_shape[axis] * strides[axis];
        std::memcpy(&stored[k * size], block.elements.data() + (element * size), size);
      }
      values.resize(terms.size());
      DecodeDoubles(variable.encoding, stored.data(), terms.size(), values.data());
      for (size_t k = 0; k < terms.size(); ++k) terms[k].weight *= values[k];
    }
  }

  const std::string& PathOf(size_t file) const { return collection_.InfoOf(file).path; }

  const Collection& collection_;
  const std::string& variable_;
  std::span<const PointColumn> points_;
  CollocationOptions options_;
  Runtime& runtime_;
  ParallelFor parallel_;
  GridLayouts layouts_;
  BlockCache cache_;
  std::vector<GridFile> files_;
  std::optional<size_t> time_column_;
  std::vector<Step> steps_;
  std::vector<size_t> moments_;  // Where each distinct time starts among the steps, and where the last ends.
  std::vector<double> values_;
};

}  // namespace

std::vector<double> Collocate(const Collection& collection, const std::string& variable,
                              std::span<const PointColumn> points, size_t count, CollocationOptions options,
                              Runtime& runtime) {
  return Collocation(collection, variable, points, count, options, runtime).Run();
}

}  // namespace beacon
