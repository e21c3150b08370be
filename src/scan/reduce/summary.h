#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scan/numbers.h"
#include "scan/reduce/group_array.h"
#include "scan/reduce/group_space.h"

namespace beacon {

// What the aggregates of one argument need to know about each group.
struct SummarySpec {
  enum class Domain : uint8_t { kFloat, kInteger, kText };

  Domain domain = Domain::kFloat;
  bool count = false;  // Otherwise only whether there is any value.
  bool sum = false;
  bool wide_sum = false;  // For integers whose sum a double may not hold exactly.
  bool min = false;
  bool max = false;
  bool moments = false;
  double most_rows = 0;  // In any one group.
  // Set if the values are integers of at most 16 bits that all unpack so. With few enough rows, they are then summed
  // as they are stored.
  std::optional<Packing> stored_packing;

  size_t count_bytes() const;
  bool sums_stored() const { return sum && stored_packing && most_rows <= INT16_MAX; }

  uint64_t BytesPerGroup() const;
};

// One batch of an argument. One of these serves a thread for all its batches.
class Sample {
 public:
  // The rows in `keep` count, each `repeat` times. The numbers may be left out if only counts are wanted.
  void Set(const Numbers& numbers, const uint8_t* keep, size_t size, uint64_t repeat);

  BatchOf<std::string_view> texts;

 private:
  friend class Summary;

  // Conversions are made once a batch, if at all.
  const double* Doubles();
  const int64_t* Ordered(SummarySpec::Domain domain);

  Numbers numbers_;
  const uint8_t* keep_ = nullptr;
  size_t size_ = 0;
  uint64_t repeat_ = 1;
  const double* doubles_ = nullptr;
  const int64_t* ordered_ = nullptr;
  BatchOf<double> doubles_scratch_;
  BatchOf<int64_t> ordered_scratch_;
};

struct Moments {
  double count;
  double mean;
  double squares;  // Of the distances from the mean.
};

// The running state of one argument in every group. Different threads may work on different groups.
class Summary {
 public:
  Summary(const SummarySpec& spec, uint64_t groups);

  void Add(Sample& sample, std::span<const Segment> segments);
  void Merge(const Summary& other, IndexRange groups);

  // Each for at most a batch of groups. Where the spec asks for no count, any number of values counts as 1.
  void Counts(IndexRange groups, uint64_t* counts) const;
  void HasValues(IndexRange groups, uint8_t* mask) const;
  void Sums(IndexRange groups, bool divide_by_count, double* sums) const;

  __int128 IntegerSum(uint64_t group) const;
  int64_t IntegerExtreme(uint64_t group, bool is_max) const { return (is_max ? maxima_ : minima_)[group]; }
  double FloatExtreme(uint64_t group, bool is_max) const;
  const std::string& TextExtreme(uint64_t group, bool is_max) const {
    return (is_max ? last_texts_ : first_texts_)[group];
  }
  Moments MomentsOf(uint64_t group) const { return {weights_[group], means_[group], squares_[group]}; }

 private:
  // Calls `visit` with the counts, as what they are.
  template <typename Visitor>
  auto VisitCounts(Visitor visit) const;
  uint64_t Count(uint64_t group) const;

  void AddToOneGroup(Sample& sample, const Segment& segment);
  void AddToEachGroup(Sample& sample, const Segment& segment);
  void AddExtremes(Sample& sample, const Segment& segment);
  void AddCount(uint64_t group, uint64_t count);
  void AddText(uint64_t group, std::string_view first, std::string_view last);
  void AddMoments(uint64_t group, Moments more);

  SummarySpec::Domain domain_;
  bool is_counting_;
  size_t count_bytes_;
  GroupArray<uint8_t> counts_;
  // At most one of these three is in use.
  GroupArray<int32_t> stored_sums_;
  GroupArray<double> sums_;
  GroupArray<__int128> wide_sums_;
  Packing stored_packing_;
  // Floats are kept as integers that sort as they do.
  GroupArray<int64_t> minima_;
  GroupArray<int64_t> maxima_;
  std::vector<std::string> first_texts_;
  std::vector<std::string> last_texts_;
  GroupArray<double> weights_;
  GroupArray<double> means_;
  GroupArray<double> squares_;
};

}  // namespace beacon
