#include "scan/reduce/summary.h"

#include <bit>
#include <cmath>
#include <functional>

#include "scan/reduce/loops.h"

namespace beacon {
namespace {

using Domain = SummarySpec::Domain;

// Its own inverse: between the bits of a double and an integer that sorts as the double does.
int64_t FlipNegative(int64_t bits) { return bits ^ static_cast<int64_t>(static_cast<uint64_t>(bits >> 63) >> 1); }

int64_t OrderedOf(double value) {
  return FlipNegative(std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value));
}

}  // namespace

size_t SummarySpec::count_bytes() const {
  if (!count && !sums_stored()) return 1;
  size_t bytes = 1;
  while (bytes < sizeof(uint64_t) && most_rows >= std::ldexp(1.0, static_cast<int>(8 * bytes))) bytes *= 2;
  return bytes;
}

uint64_t SummarySpec::BytesPerGroup() const {
  constexpr uint64_t kTextBytes = 128;
  const uint64_t sum_bytes = sums_stored() ? sizeof(int32_t) : sizeof(double);
  const uint64_t extreme_bytes = domain == Domain::kText ? kTextBytes : sizeof(int64_t);
  return count_bytes() + (sum ? sum_bytes : 0) + (wide_sum ? sizeof(__int128) : 0) + (min ? extreme_bytes : 0) +
         (max ? extreme_bytes : 0) + (moments ? sizeof(Moments) : 0);
}

void Sample::Set(const Numbers& numbers, const uint8_t* keep, size_t size, uint64_t repeat) {
  numbers_ = numbers;
  keep_ = keep;
  size_ = size;
  repeat_ = repeat;
  doubles_ = nullptr;
  ordered_ = nullptr;
}

const double* Sample::Doubles() {
  if (doubles_ == nullptr) doubles_ = AsDoubles(numbers_, size_, doubles_scratch_);
  return doubles_;
}

const int64_t* Sample::Ordered(Domain domain) {
  if (ordered_ != nullptr) return ordered_;
  if (domain == Domain::kInteger && numbers_.type == ElementType::kInt64) return ordered_ = numbers_.as<int64_t>();
  Vectorized([domain, values = Doubles(), keep = keep_, size = size_, out = ordered_scratch_.data()] {
    if (domain == Domain::kFloat) {
      for (size_t i = 0; i < size; ++i) out[i] = OrderedOf(values[i]);
    } else {
      for (size_t i = 0; i < size; ++i) out[i] = keep[i] != 0 ? static_cast<int64_t>(values[i]) : 0;
    }
  });
  return ordered_ = ordered_scratch_.data();
}

Summary::Summary(const SummarySpec& spec, uint64_t groups)
    : domain_(spec.domain),
      is_counting_(spec.count || spec.sums_stored()),
      count_bytes_(spec.count_bytes()),
      counts_(count_bytes_ * groups),
      stored_sums_(spec.sums_stored() ? groups : 0),
      sums_(spec.sum && !spec.sums_stored() ? groups : 0),
      wide_sums_(spec.wide_sum ? groups : 0),
      stored_packing_(spec.stored_packing.value_or(Packing{})),
      minima_(spec.min && domain_ != Domain::kText ? groups : 0),
      maxima_(spec.max && domain_ != Domain::kText ? groups : 0),
      first_texts_(spec.min && domain_ == Domain::kText ? groups : 0),
      last_texts_(spec.max && domain_ == Domain::kText ? groups : 0),
      weights_(spec.moments ? groups : 0),
      means_(spec.moments ? groups : 0),
      squares_(spec.moments ? groups : 0) {
  if (minima_) std::fill_n(minima_.data(), groups, INT64_MAX);
  if (maxima_) std::fill_n(maxima_.data(), groups, INT64_MIN);
}

template <typename Visitor>
auto Summary::VisitCounts(Visitor visit) const {
  if (count_bytes_ == 1) return visit(counts_.data());
  if (count_bytes_ == 2) return visit(reinterpret_cast<uint16_t*>(counts_.data()));
  if (count_bytes_ == 4) return visit(reinterpret_cast<uint32_t*>(counts_.data()));
  return visit(reinterpret_cast<uint64_t*>(counts_.data()));
}

uint64_t Summary::Count(uint64_t group) const {
  return VisitCounts([&](const auto* counts) -> uint64_t { return counts[group]; });
}

void Summary::Add(Sample& sample, std::span<const Segment> segments) {
  for (const Segment& segment : segments) {
    if (wide_sums_ || domain_ == Domain::kText) {
      const int64_t* values = wide_sums_ ? sample.Ordered(domain_) : nullptr;
      for (uint64_t row = segment.row; row < segment.row + segment.length; ++row) {
        if (sample.keep_[row] == 0) continue;
        const uint64_t group = segment.group + (segment.steps ? row - segment.row : 0);
        if (values != nullptr) {
          wide_sums_[group] += static_cast<__int128>(values[row]) * sample.repeat_;
        } else {
          AddText(group, sample.texts[row], sample.texts[row]);
          AddCount(group, sample.repeat_);
        }
      }
      if (values == nullptr) continue;
    }
    if (segment.steps) {
      AddToEachGroup(sample, segment);
    } else {
      AddToOneGroup(sample, segment);
    }
  }
}

void Summary::AddToOneGroup(Sample& sample, const Segment& segment) {
  const uint8_t* keep = sample.keep_ + segment.row;
  const size_t count = sample.keep_ == AllRows() ? segment.length : CountRows(keep, segment.length);
  if (count == 0) return;
  const auto repeat = static_cast<double>(sample.repeat_);
  const auto values = static_cast<double>(count);
  AddCount(segment.group, count * sample.repeat_);
  if (minima_ || maxima_) AddExtremes(sample, segment);
  if (!sums_ && !stored_sums_ && !weights_) return;

  // Packed integers are summed as they are, and unpacked once.
  const Numbers& numbers = sample.numbers_;
  double total = VisitNumber(numbers.type, [&]<typename T>(T) {
    return static_cast<double>(loops::Total(numbers.as<T>() + segment.row, keep, segment.length));
  });
  if (stored_sums_) stored_sums_[segment.group] += static_cast<int32_t>(total * repeat);
  if (numbers.packing != nullptr) total = (total * numbers.packing->scale) + (values * numbers.packing->offset);
  if (sums_) sums_[segment.group] += total * repeat;
  if (weights_) {
    // From a value of the segment, so that equal values have a variance of exactly 0.
    const double* doubles = sample.Doubles() + segment.row;
    const double first = doubles[std::find(keep, keep + segment.length, 1) - keep];
    const double mean = loops::SquaredDistances(doubles, keep, segment.length, first) == 0 ? first : total / values;
    AddMoments(segment.group,
               {values * repeat, mean, loops::SquaredDistances(doubles, keep, segment.length, mean) * repeat});
  }
}

void Summary::AddExtremes(Sample& sample, const Segment& segment) {
  const uint8_t* keep = sample.keep_ + segment.row;
  const Numbers& numbers = sample.numbers_;
  const auto [one, other] = VisitNumber(numbers.type, [&]<typename T>(T) -> std::pair<int64_t, int64_t> {
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 4) {
      // Unpacking keeps the order or reverses it, so only the two extremes need it.
      const auto [low, high] = loops::Extremes(numbers.as<T>() + segment.row, keep, segment.length);
      if (domain_ == Domain::kInteger) return {low, high};
      const Packing packing = numbers.packing != nullptr ? *numbers.packing : Packing{};
      return {OrderedOf((low * packing.scale) + packing.offset), OrderedOf((high * packing.scale) + packing.offset)};
    } else {
      return loops::Extremes(sample.Ordered(domain_) + segment.row, keep, segment.length);
    }
  });
  if (minima_) minima_[segment.group] = std::min({minima_[segment.group], one, other});
  if (maxima_) maxima_[segment.group] = std::max({maxima_[segment.group], one, other});
}

void Summary::AddToEachGroup(Sample& sample, const Segment& segment) {
  const auto [row, length, group, steps] = segment;
  const uint8_t* keep = sample.keep_ + row;
  const auto repeat = static_cast<double>(sample.repeat_);
  if (is_counting_) {
    VisitCounts([&]<typename T>(T* counts) {
      loops::CountEach<T>(keep, segment.length, sample.repeat_, counts + segment.group);
    });
  } else if (sample.keep_ == AllRows()) {
    std::fill_n(&counts_[group], length, 1);
  } else {
    loops::FlagEach(keep, length, &counts_[group]);
  }
  if (stored_sums_) {
    VisitNumber(sample.numbers_.type, [&]<typename T>(T) {
      // Any other type is that of a file without the column, and has no values.
      if constexpr (sizeof(T) <= 2)
        loops::SumEachStored(sample.numbers_.as<T>() + segment.row, keep, segment.length, &stored_sums_[segment.group]);
    });
  }
  if (sums_) {
    const Numbers& numbers = sample.numbers_;
    const Packing packing = numbers.packing != nullptr ? *numbers.packing : Packing{};
    VisitNumber(numbers.type, [&]<typename T>(T) {
      loops::SumEach(numbers.as<T>() + segment.row, keep, segment.length,
                     {packing.scale * repeat, packing.offset * repeat}, &sums_[segment.group]);
    });
  }
  if (minima_) loops::ExtremeEach<false>(sample.Ordered(domain_) + row, keep, length, &minima_[group]);
  if (maxima_) loops::ExtremeEach<true>(sample.Ordered(domain_) + row, keep, length, &maxima_[group]);
  if (weights_) {
    loops::MomentsEach(sample.Doubles() + row, keep, length, repeat, &weights_[group], &means_[group],
                       &squares_[group]);
  }
}

void Summary::AddCount(uint64_t group, uint64_t count) {
  VisitCounts([&](auto* counts) { counts[group] = is_counting_ ? counts[group] + count : 1; });
}

// Call it before the group's count is raised.
void Summary::AddText(uint64_t group, std::string_view first, std::string_view last) {
  const bool is_new = Count(group) == 0;
  if (!first_texts_.empty() && (is_new || first < first_texts_[group])) first_texts_[group] = first;
  if (!last_texts_.empty() && (is_new || last > last_texts_[group])) last_texts_[group] = last;
}

void Summary::AddMoments(uint64_t group, Moments more) {
  loops::UpdateMoments(more.mean, more.count, weights_[group], means_[group], squares_[group]);
  squares_[group] += more.squares;
}

void Summary::Merge(const Summary& other, IndexRange groups) {
  for (uint64_t group = groups.begin; group < groups.end && (weights_ || domain_ == Domain::kText); ++group) {
    if (other.Count(group) == 0) continue;
    if (domain_ == Domain::kText) {
      AddText(group, first_texts_.empty() ? "" : other.first_texts_[group],
              last_texts_.empty() ? "" : other.last_texts_[group]);
    }
    if (weights_) AddMoments(group, other.MomentsOf(group));
  }
  const auto merge = [&]<typename T>(T* ours, const T* theirs, auto combine) {
    if (ours != nullptr) loops::CombineEach(theirs + groups.begin, groups.size(), combine, ours + groups.begin);
  };
  VisitCounts([&]<typename T>(T* counts) {
    const auto* theirs = reinterpret_cast<const T*>(other.counts_.data());
    if (is_counting_) {
      merge(counts, theirs, std::plus());
    } else {
      merge(counts, theirs, std::bit_or());
    }
  });
  merge(stored_sums_.data(), other.stored_sums_.data(), std::plus());
  merge(sums_.data(), other.sums_.data(), std::plus());
  merge(wide_sums_.data(), other.wide_sums_.data(), std::plus());
  merge(minima_.data(), other.minima_.data(), [](int64_t a, int64_t b) { return std::min(a, b); });
  merge(maxima_.data(), other.maxima_.data(), [](int64_t a, int64_t b) { return std::max(a, b); });
}

void Summary::Counts(IndexRange groups, uint64_t* counts) const {
  VisitCounts([&](const auto* all) { std::copy_n(all + groups.begin, groups.size(), counts); });
}

void Summary::HasValues(IndexRange groups, uint8_t* mask) const {
  VisitCounts([&](const auto* all) {
    Vectorized([counts = all + groups.begin, size = groups.size(), mask] {
      for (size_t i = 0; i < size; ++i) mask[i] = counts[i] != 0 ? 1 : 0;
    });
  });
}

void Summary::Sums(IndexRange groups, bool divide_by_count, double* sums) const {
  const size_t size = groups.size();
  if (sums_) std::copy_n(&sums_[groups.begin], size, sums);
  if (wide_sums_) std::copy_n(&wide_sums_[groups.begin], size, sums);
  VisitCounts([&](const auto* all) {
    const int32_t* stored = stored_sums_ ? &stored_sums_[groups.begin] : nullptr;
    Vectorized([=, counts = all + groups.begin, packing = stored_packing_] {
      if (stored != nullptr) {
        for (size_t i = 0; i < size; ++i)
          sums[i] = (stored[i] * packing.scale) + (static_cast<double>(counts[i]) * packing.offset);
      }
      if (divide_by_count) {
        for (size_t i = 0; i < size; ++i) sums[i] /= static_cast<double>(counts[i]);
      }
    });
  });
}

__int128 Summary::IntegerSum(uint64_t group) const {
  if (stored_sums_) return stored_sums_[group];
  return wide_sums_ ? wide_sums_[group] : static_cast<int64_t>(sums_[group]);
}

double Summary::FloatExtreme(uint64_t group, bool is_max) const {
  return std::bit_cast<double>(FlipNegative(IntegerExtreme(group, is_max)));
}

}  // namespace beacon
