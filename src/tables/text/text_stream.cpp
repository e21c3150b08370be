#include "tables/text/text_stream.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/error.h"

namespace beacon {
namespace {

class Transcoder {
 public:
  Transcoder(TextStream stream, const std::string& encoding) : stream_(std::move(stream)), encoding_(encoding) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    if (U_FAILURE(status)) throw Error("the encoding '{}' is not known", encoding);
  }

  size_t Read(std::span<char> out) {
    char* target = out.data();
    while (target == out.data() && !out.empty() && !is_flushed_) {
      if (rest_.empty()) rest_ = std::span(input_).first(stream_(input_));
      const bool is_last = rest_.empty();
      const char* source = rest_.data();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, out.data() + out.size(), &source,
                     rest_.data() + rest_.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                     pivot_.data() + pivot_.size(), 0, static_cast<UBool>(is_last), &status);
      if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR) throw Error("the text is not in {}", encoding_);
      is_flushed_ = is_last && U_SUCCESS(status);
      rest_ = rest_.subspan(source - rest_.data());
    }
    return target - out.data();
  }

 private:
  TextStream stream_;
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<char, size_t{64} << 10> input_{};
  std::span<char> rest_ = std::span(input_).first(0);
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
  bool is_flushed_ = false;
};

}  // namespace

bool AppendFrom(const TextStream& stream, size_t size, std::string& text) {
  // In steps, so that a small file costs no large buffer.
  const size_t wanted = text.size() + size;
  for (size_t step = 16 << 10; text.size() < wanted; step *= 8) {
    const size_t start = text.size();
    step = std::min(step, wanted - start);
    text.resize(start + step);
    const size_t count = stream(std::span(text).subspan(start));
    text.resize(start + count);
    if (count == 0) return false;
    step = std::max<size_t>(count, 2 << 10);
  }
  return true;
}

TextStream Prefixed(std::string start, TextStream rest) {
  return [start = std::move(start), rest = std::move(rest), taken = size_t{0}](std::span<char> out) mutable {
    if (taken == start.size()) return rest(out);
    const size_t count = start.copy(out.data(), out.size(), taken);
    taken += count;
    return count;
  };
}

TextStream Transcoded(TextStream stream, const std::string& encoding) {
  return [transcoder = std::make_shared<Transcoder>(std::move(stream), encoding)](std::span<char> out) {
    return transcoder->Read(out);
  };
}

}  // namespace beacon
