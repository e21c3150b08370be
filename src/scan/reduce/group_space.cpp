#include "scan/reduce/group_space.h"

#include <algorithm>

#include "common/error.h"

namespace beacon {
namespace {

// The positions that the indexes of `part` have among those of `whole`.
IndexSet RanksIn(const IndexSet& whole, const IndexSet& part) {
  IndexSet ranks;
  auto outer = whole.ranges().begin();
  uint64_t before = 0;
  for (const IndexRange range : part.ranges()) {
    for (; outer != whole.ranges().end() && outer->end < range.end; ++outer) before += outer->size();
    if (outer == whole.ranges().end() || outer->begin > range.begin)
      throw Error("the filters changed during the query");
    ranks.Append({before + range.begin - outer->begin, before + range.end - outer->begin});
  }
  return ranks;
}

uint64_t GroupAt(uint64_t base, uint64_t id, uint64_t stride) {
  return base == kNoGroup || id == kNoId ? kNoGroup : base + (id * stride);
}

// Lengthens `last` by `next`, which follows it, if the two make one segment.
bool Extend(Segment& last, const Segment& next) {
  const auto fits = [&](bool steps) {
    return (last.length == 1 || last.steps == steps) && (next.length == 1 || next.steps == steps) &&
           (steps ? last.group != kNoGroup && next.group == last.group + last.length : next.group == last.group);
  };
  const bool steps = fits(true);
  if (!steps && !fits(false)) return false;
  last.steps = steps;
  last.length += next.length;
  return true;
}

}  // namespace

void Segmenter::StartTile(const Tile& tile) {
  // Within a run of the tile's last axes, the ids of at most one factor change.
  uint64_t run_length = tile.rows;
  for (size_t i = 0; i < factors_.size(); ++i) {
    const auto& map = space_.maps[(tile.file->number * factors_.size()) + i];
    if (!map) throw Error("the filters changed during the query");
    LoadIds(tile, *map, factors_[i]);
    run_length = std::min(run_length, factors_[i].broadcast.run_length());
  }
  bases_.assign(tile.rows / run_length, 0);
  size_t changing = factors_.size();
  for (size_t i = 0; i < factors_.size(); ++i) {
    const Factor& factor = factors_[i];
    if (tile.rows > 1 && factor.broadcast.steps_within_run()) {
      changing = i;
      continue;
    }
    factor.broadcast.ForEachRun(0, tile.rows, [&](uint64_t row, uint64_t place, uint64_t length) {
      for (uint64_t& base : std::span(bases_).subspan(row / run_length, length / run_length)) {
        base = GroupAt(base, factor.ids[place], strides_[i]);
      }
    });
  }

  segments_.clear();
  if (changing == factors_.size()) {
    for (size_t run = 0; run < bases_.size(); ++run) Add({run * run_length, run_length, bases_[run], false});
    return;
  }
  Factor& factor = factors_[changing];
  if (factor.run_length != run_length) CutIntoPieces(factor, run_length);
  factor.broadcast.ForEachRun(0, tile.rows, [&](uint64_t row, uint64_t place, uint64_t length) {
    for (uint64_t done = 0; done < length; done += run_length) {
      AddRun(row + done, bases_[(row + done) / run_length], factor, (place + done) / run_length, strides_[changing]);
    }
  });
}

void Segmenter::LoadIds(const Tile& tile, const KeyMap& map, Factor& factor) {
  factor.broadcast = Broadcast(tile.shape, map.axes);
  Selection ranks;
  for (size_t i = 0; i < map.axes.size(); ++i) ranks.push_back(RanksIn(map.places[i], tile.selection[map.axes[i]]));
  if (factor.map == &map && factor.ranks == ranks) return;
  factor.ids =
      reinterpret_cast<const uint32_t*>(ReadSelection(map.ids, ranks, Sharing::kExclusive, reading_, factor.block));
  factor.map = &map;
  factor.ranks = std::move(ranks);
  factor.run_length = 0;
}

void Segmenter::CutIntoPieces(Factor& factor, uint64_t run_length) {
  factor.run_length = run_length;
  factor.pieces.clear();
  factor.first_of_run.clear();
  for (uint64_t start = 0; start < factor.broadcast.value_count(); start += run_length) {
    factor.first_of_run.push_back(factor.pieces.size());
    for (uint64_t i = 0; i < run_length; ++i) {
      const Segment place{i, 1, factor.ids[start + i], false};
      // The last of a stepping piece may be the first of a constant one, which is the cheaper kind.
      const bool repeats = i + 1 < run_length && factor.ids[start + i + 1] == place.group;
      const bool starts_constant = i > 0 && repeats && factor.ids[start + i - 1] != place.group;
      if (i == 0 || starts_constant || !Extend(factor.pieces.back(), place)) factor.pieces.push_back(place);
    }
  }
  factor.first_of_run.push_back(factor.pieces.size());
}

void Segmenter::AddRun(uint64_t row, uint64_t base, const Factor& factor, size_t run, uint64_t stride) {
  for (size_t i = factor.first_of_run[run]; i < factor.first_of_run[run + 1]; ++i) {
    const Segment& piece = factor.pieces[i];
    if (!piece.steps || stride == 1) {
      Add({row + piece.row, piece.length, GroupAt(base, piece.group, stride), piece.steps && base != kNoGroup});
      continue;
    }
    for (uint64_t k = 0; k < piece.length; ++k)
      Add({row + piece.row + k, 1, GroupAt(base, piece.group + k, stride), false});
  }
}

void Segmenter::Add(Segment segment) {
  while (segment.length > 0) {
    const uint64_t in_stripe = segment.group % stripe_;
    Segment part = segment;
    if (segment.steps) part.length = std::min(part.length, stripe_ - in_stripe);
    const bool may_extend = !segments_.empty() && (in_stripe != 0 || segments_.back().group == segment.group);
    if (!may_extend || !Extend(segments_.back(), part)) segments_.push_back(part);
    segment = {segment.row + part.length, segment.length - part.length, segment.group + part.length, true};
  }
}

std::span<const Segment> Segmenter::Within(uint64_t first_row, uint64_t count) {
  within_.clear();
  auto segment = std::ranges::upper_bound(segments_, first_row, {}, &Segment::row) - 1;
  for (; segment != segments_.end() && segment->row < first_row + count; ++segment) {
    const uint64_t begin = std::max(segment->row, first_row);
    const uint64_t end = std::min(segment->row + segment->length, first_row + count);
    within_.push_back(
        {begin - first_row, end - begin, segment->group + (segment->steps ? begin - segment->row : 0), segment->steps});
  }
  return within_;
}

}  // namespace beacon
