#include "cf/ragged.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numeric>

#include "array/read_selection.h"
#include "cf/axes.h"
#include "cf/decode.h"
#include "cf/row_map.h"
#include "common/checked.h"

namespace beacon {
namespace {

constexpr uint64_t kMaxStations = 1 << 28;

// A count or an index variable: it ties the finer axis to the coarser.
struct Link {
  std::string name;
  std::shared_ptr<const Array> array;
  Encoding encoding;
  Dimension finer;
  Dimension coarser;
  bool is_count = false;

  // Missing values are kNoRow. Throws for a number that is not a whole one from 0 to `most`.
  void Read(uint64_t first, int64_t most, ReadContext& context, std::span<int64_t> numbers) const {
    if (numbers.empty()) return;
    Block block;
    const uint8_t* stored =
        ReadSelection(array, {IndexSet({first, first + numbers.size()})}, Sharing::kShared, context, block);
    std::vector<uint64_t> validity(CeilDivide(numbers.size(), 64));
    const bool has_missing = FindMissing(encoding, stored, numbers.size(), validity.data());
    VisitNumber(encoding.stored, [&]<typename T>(T) {
      for (size_t i = 0; i < numbers.size(); ++i) {
        const auto number = static_cast<double>(reinterpret_cast<const T*>(stored)[i]);
        if (has_missing && ((validity[i / 64] >> (i % 64)) & 1U) == 0) {
          numbers[i] = kNoRow;
        } else if (number >= 0 && number <= static_cast<double>(most) && number == std::floor(number)) {
          numbers[i] = static_cast<int64_t>(number);
        } else {
          throw Error("the ragged array's '{}' holds {}, which is not from 0 to {}", name, number, most);
        }
      }
    });
  }
};

std::vector<Link> FindLinks(const Dataset& dataset) {
  std::vector<Link> links;
  for (const Variable& variable : dataset.variables) {
    if (variable.dimensions.size() != 1 || !IsNumeric(variable.type)) continue;
    const std::string_view sample = TextAttribute(variable, "sample_dimension");
    const std::string_view name = sample.empty() ? TextAttribute(variable, "instance_dimension") : sample;
    if (name.empty()) continue;
    const Dimension own{variable.dimensions[0], variable.array->shape()[0]};
    for (const std::string& path : PathsInScope(variable, name)) {
      const auto other = std::ranges::find(dataset.dimensions, path, &Dimension::name);
      if (other == dataset.dimensions.end() || path == own.name) continue;
      links.push_back({variable.name, variable.array, EncodingOf(dataset, variable, nullptr, {}),
                       sample.empty() ? own : *other, sample.empty() ? *other : own, !sample.empty()});
      break;
    }
  }
  return links;
}

// Where the samples of each station start; the last entry is where they end.
using Starts = std::vector<uint64_t>;

Starts ReadStarts(const Link& link) {
  if (link.coarser.size > kMaxStations) throw Error("'{}' has more than {} stations", link.name, kMaxStations);
  std::vector<int64_t> counts(link.coarser.size);
  ReadContext context;
  link.Read(0, static_cast<int64_t>(link.finer.size), context, counts);
  Starts starts{0};
  for (const int64_t count : counts) starts.push_back(CheckedAdd(starts.back(), std::max<int64_t>(count, 0)));
  if (starts.back() > link.finer.size) {
    throw Error("the counts in '{}' add up to {}, but '{}' has only {}", link.name, starts.back(), link.finer.name,
                link.finer.size);
  }
  return starts;
}

uint64_t CountOf(const Starts& starts, size_t station) { return starts[station + 1] - starts[station]; }

// Gives `rows` the samples of stations that have none yet. False, with no change, if the two disagree on a station.
bool Join(const Starts& other, Starts& rows) {
  Starts joined{0};
  for (size_t station = 0; station + 1 < rows.size(); ++station) {
    const auto [fewer, more] = std::minmax({CountOf(rows, station), CountOf(other, station)});
    if (fewer != 0 && fewer != more) return false;
    joined.push_back(CheckedAdd(joined.back(), more));
  }
  rows = std::move(joined);
  return true;
}

size_t StationOf(const Starts& starts, uint64_t sample) {
  return std::ranges::upper_bound(starts, sample) - starts.begin() - 1;
}

// From the rows to the samples of another axis, or without one, to the stations.
RowMap ByCounts(std::shared_ptr<const Starts> rows, std::shared_ptr<const Starts> other) {
  return [rows = std::move(rows), other = std::move(other)](uint64_t first, ReadContext&, std::span<int64_t> indexes) {
    for (size_t station = StationOf(*rows, first); !indexes.empty(); ++station) {
      const auto run = indexes.first(std::min<uint64_t>((*rows)[station + 1] - first, indexes.size()));
      if (other && CountOf(*other, station) != 0) {
        std::iota(run.begin(), run.end(), (*other)[station] + first - (*rows)[station]);
      } else {
        std::ranges::fill(run, other ? kNoRow : static_cast<int64_t>(station));
      }
      first += run.size();
      indexes = indexes.subspan(run.size());
    }
  };
}

// From the rows to the link's coarser axis. `to_finer` is empty if the rows are the finer axis itself.
RowMap Follow(RowMap to_finer, const Link& link) {
  const auto starts = link.is_count ? std::make_shared<const Starts>(ReadStarts(link)) : nullptr;
  return [=, to_finer = std::move(to_finer)](uint64_t first, ReadContext& context, std::span<int64_t> indexes) {
    const auto last_index = static_cast<int64_t>(link.coarser.size) - 1;
    if (!to_finer) {
      link.Read(first, last_index, context, indexes);
      return;
    }
    to_finer(first, context, indexes);
    int64_t low = INT64_MAX;
    for (const int64_t index : indexes) low = index == kNoRow ? low : std::min(low, index);
    if (low == INT64_MAX) return;
    std::vector<int64_t> coarser(starts ? 0 : std::ranges::max(indexes) + 1 - low);
    link.Read(low, last_index, context, coarser);
    for (int64_t& index : indexes) {
      if (index == kNoRow) continue;
      if (!starts) {
        index = coarser[index - low];
      } else {
        index = std::cmp_less(index, starts->back()) ? static_cast<int64_t>(StationOf(*starts, index)) : kNoRow;
      }
    }
  };
}

struct Move {
  RowMap map;
  bool has_gaps = false;
  bool repeats = false;
};

// The sample axes that join that of `leading`, and their stations. Sets the number of rows.
std::map<std::string, Move> MovesByCounts(const Link& leading, const std::vector<Link>& links, uint64_t& row_count) {
  std::map<std::string, std::shared_ptr<const Starts>> joined{
      {leading.finer.name, std::make_shared<Starts>(ReadStarts(leading))}};
  const auto rows = std::make_shared<Starts>(*joined.begin()->second);
  for (const Link& link : links) {
    if (!link.is_count || link.coarser.name != leading.coarser.name || joined.contains(link.finer.name)) continue;
    auto starts = std::make_shared<Starts>(ReadStarts(link));
    if (Join(*starts, *rows)) joined.emplace(link.finer.name, std::move(starts));
  }
  row_count = rows->back();
  std::map<std::string, Move> moves{{leading.coarser.name, {.map = ByCounts(rows, nullptr), .repeats = true}}};
  for (const auto& [axis, starts] : joined) moves[axis] = {ByCounts(rows, starts), *starts != *rows};
  return moves;
}

RaggedLayout MoveVariables(const std::map<std::string, Move>& moves, const Dimension& rows, Dataset& dataset) {
  RaggedLayout layout{.observations = rows.name};
  for (size_t i = 0; i < dataset.variables.size(); ++i) {
    Variable& variable = dataset.variables[i];
    const auto found = variable.dimensions.empty() ? moves.end() : moves.find(variable.dimensions[0]);
    if (found == moves.end()) continue;
    const Move& move = found->second;
    variable.dimensions[0] = rows.name;
    if (!move.repeats && !move.has_gaps && variable.array->shape()[0] == rows.size) continue;
    variable.array = MapRows(std::move(variable.array), rows.size, move.map);
    layout.moved[i] = {move.has_gaps ? MappedRows(rows.size, move.map) : nullptr, move.repeats};
  }
  for (Dimension& dimension : dataset.dimensions) {
    if (dimension.name == rows.name) dimension.size = rows.size;
  }
  return layout;
}

}  // namespace

std::optional<RaggedLayout> FlattenRagged(Dataset& dataset) {
  const std::vector<Link> links = FindLinks(dataset);
  // The observations are the longest axis that is nothing's stations.
  const Link* leading = nullptr;
  for (const Link& link : links) {
    const auto has_finer = [&](const Link& other) { return other.coarser.name == link.finer.name; };
    if ((leading == nullptr || link.finer.size > leading->finer.size) && std::ranges::none_of(links, has_finer))
      leading = &link;
  }
  if (leading == nullptr) return std::nullopt;

  Dimension rows = leading->finer;
  std::map<std::string, Move> moves;
  if (leading->is_count) {
    moves = MovesByCounts(*leading, links, rows.size);
  } else {
    moves[leading->coarser.name] = {Follow(nullptr, *leading), true, true};
  }
  for (std::string axis = leading->coarser.name;;) {
    const auto next = std::ranges::find(links, axis, [](const Link& link) { return link.finer.name; });
    if (next == links.end() || moves.contains(next->coarser.name)) break;
    moves[next->coarser.name] = {Follow(moves.at(axis).map, *next), true, true};
    axis = next->coarser.name;
  }
  return MoveVariables(moves, rows, dataset);
}

}  // namespace beacon
