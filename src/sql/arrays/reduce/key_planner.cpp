#include "sql/arrays/reduce/key_planner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <unordered_map>

#include "array/memory_array.h"
#include "scan/index/record.h"
#include "sql/arrays/batch_reader.h"
#include "sql/arrays/bridge.h"

namespace beacon {
namespace {

// Ends the planning; the query then runs as rows, and meets again any error that was the cause.
class RunsAsRows : public Error {
 public:
  RunsAsRows() : Error("the query runs as rows") {}
};

// The values of one factor's keys on some places, for all the files that have the same coordinates there.
struct Layout {
  std::shared_ptr<KeyMap> map = std::make_shared<KeyMap>();
  std::vector<duckdb::unique_ptr<duckdb::DataChunk>> keys;
  std::vector<uint32_t> ids;
  double most_repeats = 1;  // Of any one id.
};

double MostRepeats(const std::vector<uint32_t>& ids) {
  // Runs first: a map of regions has few.
  std::vector<std::pair<uint32_t, uint32_t>> runs;
  for (const uint32_t id : ids) {
    if (runs.empty() || runs.back().first != id) runs.emplace_back(id, 0);
    ++runs.back().second;
  }
  if (!std::ranges::is_sorted(runs)) std::ranges::sort(runs);
  uint32_t most = 1;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i > 0 && runs[i].first == runs[i - 1].first) runs[i].second += runs[i - 1].second;
    most = std::max(most, runs[i].second);
  }
  return most;
}

using Packings = decltype(Grouping::stored_packings);

// Finds out whether all files store a column as short integers that unpack alike.
struct PackingWatch {
  size_t slot = 0;
  bool is_alike = true;
  std::optional<Packing> packing;

  void See(const FileScan& file) {
    const Field& field = file.fields[slot];
    if (!field.array && field.attribute == nullptr && !field.is_computed) return;
    const Encoding& encoding = field.encoding;
    const Packing own = encoding.packing.value_or(Packing{});
    is_alike &= field.array && !field.ragged.rows_present && field.axes.size() == file.selection.size() &&
                IsInteger(encoding.stored) && encoding.element_size <= sizeof(int16_t) &&
                (!packing || (packing->scale == own.scale && packing->offset == own.offset));
    packing = own;
  }
};

class KeyPlanner {
 public:
  KeyPlanner(duckdb::ClientContext& context, const ScanBinding& source, const Expressions& keys,
             const Packings& watched = {}, ContextRuntime::Phase phase = ContextRuntime::Phase::kPlanning)
      : context_(context), runtime_(context, phase), files_(source.collection->files()), plan_(context, source) {
    for (const auto& key : keys) keys_.push_back(plan_.OverSlots(*key));
    for (const auto& [column, packing] : watched) watches_[column].slot = plan_.SlotOf(column);
    scan_.emplace(source.collection, plan_.request(), plan_.RangeTestIn(context), runtime_);
    // Reading the coordinates of many small files twice costs more than hashing their rows.
    constexpr size_t kFewFiles = 256;
    constexpr double kSmallFileRows = 4096;
    const double rows = source.collection->rows();
    if (files_.size() > kFewFiles && rows < kSmallFileRows * static_cast<double>(files_.size())) throw RunsAsRows();
    constexpr double kBytesPerPlace = 256;
    const double affordable = std::min(static_cast<double>(runtime_.memory_limit()) / kBytesPerPlace, 0x1p31);
    places_left_ = static_cast<int64_t>(std::min(std::max(0x1p16, rows / 4), affordable));
  }

  // Keys that share an axis in the first file with rows, in the order of their axes.
  std::vector<std::vector<size_t>> FindFactors() {
    Worker worker(*this);
    std::shared_ptr<const FileScan> file;
    for (size_t i = 0; i < files_.size() && !file; ++i) file = worker.reader.OpenFile(i);
    std::vector<std::pair<std::set<size_t>, std::vector<size_t>>> factors;
    std::vector<size_t> constant_keys;
    for (size_t key = 0; key < keys_.size(); ++key) {
      const std::vector<size_t> own = file ? file->AxesOf(SlotsOf(*keys_[key])) : std::vector<size_t>{};
      if (own.empty()) {
        constant_keys.push_back(key);
        continue;
      }
      std::set<size_t> axes(own.begin(), own.end());
      std::vector<size_t> members{key};
      std::erase_if(factors, [&](const auto& other) {
        if (std::ranges::none_of(own, [&](size_t axis) { return other.first.contains(axis); })) return false;
        axes.insert(other.first.begin(), other.first.end());
        members.insert(members.end(), other.second.begin(), other.second.end());
        return true;
      });
      factors.emplace_back(std::move(axes), std::move(members));
    }
    std::ranges::sort(factors, {}, [](const auto& factor) { return *factor.first.rbegin(); });
    // What is constant in a file tends to go with its first axis, as `_file` does with time. As a factor of its own
    // it would leave most of the product empty.
    if (!constant_keys.empty() && (factors.empty() || factors[0].first.size() > 1)) factors.emplace(factors.begin());
    factors[0].second.insert(factors[0].second.begin(), constant_keys.begin(), constant_keys.end());
    std::vector<std::vector<size_t>> members;
    members.reserve(factors.size());
    for (auto& factor : factors) members.push_back(std::move(factor.second));
    return members;
  }

  // In parallel.
  void EvaluateKeys(const std::vector<std::vector<size_t>>& factors) {
    factors_ = factors;
    for (const std::vector<size_t>& factor : factors) {
      std::set<size_t> slots;
      for (const size_t key : factor) std::ranges::copy(SlotsOf(*keys_[key]), std::inserter(slots, slots.end()));
      factor_slots_.emplace_back(slots.begin(), slots.end());
    }
    layouts_.resize(files_.size() * factors.size());
    file_rows_.resize(files_.size());
    ForEachParallel(runtime_, files_.size(), [&](size_t number) {
      std::unique_ptr<Worker> worker = TakeWorker();
      EvaluateFile(number, *worker);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(worker));
    });
    idle_.clear();
  }

  // In the order of the files, so that the ids do not depend on the threads.
  template <typename Number>
  GroupSpace NumberKeys(const Dictionaries& dictionaries, Number number) {
    GroupSpace space;
    for (size_t i = 0; i < layouts_.size(); ++i) {
      Layout* layout = layouts_[i];
      space.maps.push_back(layout != nullptr ? layout->map : nullptr);
      if (layout == nullptr || layout->map->ids) continue;
      runtime_.CheckCancelled();
      for (const auto& chunk : std::exchange(layout->keys, {})) number(i % factors_.size(), *chunk, layout->ids);
      layout->most_repeats = MostRepeats(layout->ids);
      const Bytes bytes(reinterpret_cast<const uint8_t*>(layout->ids.data()), layout->ids.size() * sizeof(uint32_t));
      layout->map->ids = std::make_shared<MemoryArray>(ShapeOf(layout->map->places), sizeof(uint32_t), bytes);
    }
    for (const auto& dictionary : dictionaries) space.sizes.push_back(dictionary->size());
    return space;
  }

  double rows() const { return std::accumulate(file_rows_.begin(), file_rows_.end(), 0.0); }

  // No group has more rows than this. Each factor gives a bound: the most that any of its ids collects over the files,
  // if the other factors' most repeated ids go with it.
  double MostRowsInAGroup(const Shape& sizes) const {
    const size_t count = factors_.size();
    std::vector<std::map<const Layout*, double>> rows_a_place(count);
    for (size_t file = 0; file < files_.size(); ++file) {
      if (file_rows_[file] == 0) continue;
      const std::span<Layout* const> layouts(&layouts_[file * count], count);
      double rows = file_rows_[file];
      for (const Layout* layout : layouts)
        rows = std::ceil(rows / static_cast<double>(layout->ids.size())) * layout->most_repeats;
      for (size_t i = 0; i < count; ++i) rows_a_place[i][layouts[i]] += std::ceil(rows / layouts[i]->most_repeats);
    }
    double most = rows();
    for (size_t i = 0; i < count && most > 0; ++i) {
      std::vector<double> rows_an_id(sizes[i]);
      for (const auto& [layout, rows] : rows_a_place[i]) {
        for (const uint32_t id : layout->ids) rows_an_id[id] += rows;
      }
      most = std::min(most, std::ranges::max(rows_an_id));
    }
    return most;
  }

  // How each of the watched columns unpacks.
  void FillPackings(Packings& packings) const {
    for (const auto& [column, watch] : watches_) packings[column] = watch.is_alike ? watch.packing : std::nullopt;
  }

 private:
  struct Worker {
    explicit Worker(KeyPlanner& planner) : reader(planner.context_, planner.plan_, *planner.scan_, planner.runtime_) {
      for (const auto& key : planner.keys_) formulas.push_back(std::make_unique<Formula>(planner.context_, *key));
    }

    BatchReader reader;
    std::vector<std::unique_ptr<Formula>> formulas;
  };

  std::unique_ptr<Worker> TakeWorker() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Worker>(*this);
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  void EvaluateFile(size_t number, Worker& worker) {
    const std::shared_ptr<const FileScan> file = worker.reader.OpenFile(number);
    if (!file) return;
    const Tile whole(file, file->selection);
    file_rows_[number] = static_cast<double>(whole.rows);
    std::unique_lock lock(mutex_);
    for (auto& [column, watch] : watches_) watch.See(*file);
    lock.unlock();
    std::set<size_t> taken_axes;
    for (size_t factor = 0; factor < factors_.size(); ++factor) {
      for (const size_t slot : factor_slots_[factor]) {
        const Field& field = file->fields[slot];
        const bool is_data =
            field.array && field.axes.size() == whole.shape.size() && whole.rows > 1 && !file->IsCoordinate(slot);
        if (is_data || field.is_computed) throw RunsAsRows();
      }
      const std::vector<size_t> axes = file->AxesOf(factor_slots_[factor]);
      if (!std::ranges::all_of(axes, [&](size_t axis) { return taken_axes.insert(axis).second; })) throw RunsAsRows();
      layouts_[(number * factors_.size()) + factor] = LayoutOf(factor, axes, whole.OnAxes(axes), worker);
    }
    worker.reader.rows().StartTile({});
  }

  Layout* LayoutOf(size_t factor, const std::vector<size_t>& axes, const Tile& places, Worker& worker) {
    if (std::cmp_greater(places.rows, std::max<int64_t>(places_left_, largest_layout_))) throw RunsAsRows();
    std::string signature;
    Put(factor, signature);
    for (const size_t axis : axes) {
      Put(std::array{axis, places.selection[axis].ranges().size()}, signature);
      for (const IndexRange range : places.selection[axis].ranges()) Put(range, signature);
    }
    Put(SIZE_MAX, signature);
    TileColumns& columns = worker.reader.rows();
    columns.AppendSignature(places, factor_slots_[factor], signature);

    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = by_signature_.try_emplace(std::move(signature));
    Layout& layout = entry->second;
    if (!is_new) return &layout;
    largest_layout_ = std::max<int64_t>(largest_layout_, static_cast<int64_t>(places.rows));
    places_left_ -= static_cast<int64_t>(places.rows);
    if (places_left_ < 0) throw RunsAsRows();
    lock.unlock();

    layout.map->axes = axes;
    for (const size_t axis : axes) layout.map->places.push_back(places.selection[axis]);
    duckdb::vector<duckdb::LogicalType> types;
    for (const size_t key : factors_[factor]) types.push_back(keys_[key]->return_type);
    for (columns.StartTile(places); columns.NextBatch();) {
      duckdb::DataChunk& chunk = *layout.keys.emplace_back(duckdb::make_uniq<duckdb::DataChunk>());
      chunk.Initialize(duckdb::Allocator::DefaultAllocator(), types, columns.size());
      chunk.SetCardinality(columns.size());
      for (size_t i = 0; i < types.size(); ++i) {
        duckdb::Vector& values = worker.formulas[factors_[factor][i]]->Evaluate(columns);
        duckdb::VectorOperations::Copy(values, chunk.data[i], columns.size(), 0, 0);
      }
    }
    return &layout;
  }

  duckdb::ClientContext& context_;
  ContextRuntime runtime_;
  const std::vector<CollectionFile>& files_;
  ScanPlan plan_;
  Expressions keys_;
  std::optional<Scan> scan_;
  std::vector<std::vector<size_t>> factors_;
  std::vector<std::vector<size_t>> factor_slots_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::unordered_map<std::string, Layout> by_signature_;
  std::atomic<int64_t> places_left_ = 0;
  std::atomic<int64_t> largest_layout_ = 0;
  std::vector<Layout*> layouts_;  // By file, then by factor.
  std::vector<double> file_rows_;
  std::map<size_t, PackingWatch> watches_;
};

bool Succeeds(const std::function<void()>& planning) {
  try {
    planning();
    return true;
  } catch (const Error&) {
    return false;
  } catch (const duckdb::InterruptException&) {
    throw;
  } catch (const duckdb::Exception&) {
    return false;
  }
}

}  // namespace

bool PlanGroups(duckdb::ClientContext& context, const ScanBinding& source, const Expressions& keys, Grouping& grouping,
                Dictionaries& dictionaries, ContextRuntime::Phase phase) {
  return Succeeds([&] {
    KeyPlanner planner(context, source, keys, grouping.stored_packings, phase);
    grouping.factors = planner.FindFactors();
    planner.EvaluateKeys(grouping.factors);
    for (const std::vector<size_t>& factor : grouping.factors) {
      duckdb::vector<duckdb::LogicalType> types;
      for (const size_t key : factor) types.push_back(keys[key]->return_type);
      dictionaries.push_back(std::make_shared<KeyDictionary>(context, types));
    }
    grouping.space = planner.NumberKeys(dictionaries, [&](size_t factor, duckdb::DataChunk& chunk, auto& ids) {
      dictionaries[factor]->Number(chunk, true, ids);
    });
    grouping.rows = planner.rows();
    grouping.rows_in_a_group = planner.MostRowsInAGroup(grouping.space.sizes);
    planner.FillPackings(grouping.stored_packings);
  });
}

bool PlanLookup(duckdb::ClientContext& context, const ScanBinding& source, const Expressions& keys,
                const std::vector<bool>& null_matches, const Reduction& target, GroupSpace& space) {
  return Succeeds([&] {
    KeyPlanner planner(context, source, keys);
    planner.EvaluateKeys(target.grouping.factors);
    space = planner.NumberKeys(target.dictionaries, [&](size_t factor, duckdb::DataChunk& chunk, auto& ids) {
      const size_t first = ids.size();
      target.dictionaries[factor]->Number(chunk, false, ids);
      for (size_t i = 0; i < chunk.ColumnCount(); ++i) {
        if (null_matches[target.grouping.factors[factor][i]]) continue;
        for (size_t row = 0; row < chunk.size(); ++row) {
          if (duckdb::FlatVector::IsNull(chunk.data[i], row)) ids[first + row] = kNoId;
        }
      }
    });
  });
}

}  // namespace beacon
