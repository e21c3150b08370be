#include "scan/reduce/accumulators.h"

#include <algorithm>

namespace beacon {
namespace {

constexpr uint64_t kAllCopiesBytes = 16 << 20;
constexpr unsigned kSharedStripeBits = 13;
constexpr unsigned kOneStripeBits = 63;

}  // namespace

Accumulators::Accumulators(std::span<const SummarySpec> specs, uint64_t groups, Runtime& runtime)
    : reservation_(runtime) {
  uint64_t bytes = 1;
  for (const SummarySpec& spec : specs) bytes += spec.BytesPerGroup() * groups;
  const uint64_t room = std::min(kAllCopiesBytes, runtime.memory_limit() / 16);
  copies_.resize(std::clamp<uint64_t>(room / bytes, 1, runtime.threads()));
  reservation_.GrowTo(bytes * copies_.size());
  stripe_bits_ = copies_.size() < runtime.threads() ? kSharedStripeBits : kOneStripeBits;
  for (Copy& copy : copies_) {
    for (const SummarySpec& spec : specs) copy.summaries.emplace_back(spec, groups);
    copy.locks = std::vector<std::mutex>((groups >> stripe_bits_) + 1);
  }
}

void Accumulators::Add(size_t copy, size_t summary, Sample& sample, std::span<const Segment> segments) {
  Copy& target = copies_[copy];
  while (!segments.empty()) {
    const uint64_t stripe = segments[0].group >> stripe_bits_;
    const auto end =
        std::ranges::find_if(segments, [&](const Segment& s) { return s.group >> stripe_bits_ != stripe; });
    const std::scoped_lock lock(target.locks[stripe]);
    target.summaries[summary].Add(sample, {segments.begin(), end});
    segments = {end, segments.end()};
  }
}

const std::vector<Summary>& Accumulators::Complete(IndexRange groups) {
  std::vector<Summary>& first = copies_[0].summaries;
  for (size_t copy = 1; copy < copies_.size(); ++copy) {
    for (size_t i = 0; i < first.size(); ++i) first[i].Merge(copies_[copy].summaries[i], groups);
  }
  return first;
}

}  // namespace beacon
