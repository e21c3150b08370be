#include "array/packs.h"

#include "common/error.h"

namespace beacon {

Packs::Packs(std::shared_ptr<const File> file, std::vector<ByteRange> ranges)
    : Array({}, 1), file_(std::move(file)), ranges_(std::move(ranges)), states_(ranges_.size()) {
  for (const ByteRange range : ranges_) file_->CheckRange(range);
}

std::shared_ptr<const Block> Packs::Get(size_t number, ReadContext& context) const {
  if (number >= ranges_.size()) throw Error("{}: it is damaged: it has no block {}", file_->info().path, number);
  const Box box{.origin = {number}};
  if (context.has_cache()) {
    UnpackAhead(number, context);
    return context.ReadShared(shared_from_this(), box);
  }
  const std::scoped_lock lock(mutex_);
  if (!last_.second || last_.first != number) last_ = {number, context.ReadShared(shared_from_this(), box)};
  return last_.second;
}

// Threads work on neighbouring arrays, so all want one block at a time. Those that would wait for it take the next.
void Packs::UnpackAhead(size_t number, ReadContext& context) const try {
  constexpr size_t kMostAhead = 4;
  const size_t end = std::min(number + 1 + kMostAhead, states_.size());
  for (size_t next = number + 1; next < end && states_[number] == State::kUnpacking; ++next) {
    State state = states_[next];
    if (state < State::kUnpacking && states_[next].compare_exchange_strong(state, State::kUnpacking))
      context.ReadShared(shared_from_this(), {.origin = {next}});
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): if the query needs that block, it will say so.
}

void Packs::PrefetchPack(size_t number) const {
  State untouched = State::kUntouched;
  if (number < states_.size() && states_[number].compare_exchange_strong(untouched, State::kFetching))
    file_->Prefetch(std::span(ranges_).subspan(number, 1));
}

void Packs::Read(const Box& box, ReadContext& context, Block& out) const {
  const size_t number = box.origin[0];
  states_[number] = State::kUnpacking;
  WithErrorContext([&] { return file_->info().path; },
                   [&] {
                     const Bytes stored = context.Fetch(file_, ranges_[number]);
                     file_->Release();
                     Unpack(number, stored, out.elements);
                   });
  states_[number] = State::kUnpacked;
}

}  // namespace beacon
