#include "formats/modules/tiff/handle.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <new>

#include "common/error.h"
#include "common/text.h"

namespace beacon::tiff {

Handle::Handle(const File& file) : file_(&file) {
  if (file.size() == 0) throw Error("not a TIFF file: it is empty");
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxChunkBytes);
  TIFFOpenOptionsSetMaxCumulatedMemAlloc(options.get(), 2 * kMaxChunkBytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), OnError, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), OnWarning, this);
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t self) -> toff_t { return static_cast<Handle*>(self)->file_->size(); };
  // m: no mapping. O: tables on demand. c: strips as they are stored.
  tiff_.reset(
      TIFFClientOpenExt("TIFF", "rmOc", this, OnRead, write, OnSeek, close, size, nullptr, nullptr, options.get()));
  // A bad value in a tag that libtiff can do without is no reason to refuse the image.
  if (tiff_ && !is_cut_short_) fault_.clear();
  Check(tiff_ != nullptr, "not a TIFF file, or a damaged one");
}

void Handle::Check(bool succeeded, std::string_view what) {
  if (succeeded && fault_.empty()) return;
  const std::string fault = std::exchange(fault_, {});
  throw Error("{}{}{}", what, fault.empty() ? "" : ": ", ToValidUtf8(fault));
}

// How libtiff hands out a tag depends on whether anything in the process has told it of that tag.
template <typename T>
std::vector<T> Handle::Values(uint32_t tag, TIFFDataType type) const {
  const TIFFField* field = TIFFFindField(get(), tag, TIFF_ANY);
  if (field == nullptr) return {};
  if (TIFFFieldDataType(field) != type) throw Error("the TIFF tag {} has the wrong type", tag);
  const T* values = nullptr;
  uint32_t count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (type == TIFF_ASCII && TIFFGetField(get(), tag, &values) != 0 && values != nullptr) {
      count = std::strlen(reinterpret_cast<const char*>(values));
    }
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(get(), tag, &count, &values);
  } else {
    uint16_t short_count = 0;
    TIFFGetField(get(), tag, &short_count, &values);
    count = short_count;
  }
  return values != nullptr ? std::vector<T>(values, values + count) : std::vector<T>();
}

std::vector<double> Handle::Doubles(uint32_t tag) const { return Values<double>(tag, TIFF_DOUBLE); }

std::vector<uint16_t> Handle::Shorts(uint32_t tag) const { return Values<uint16_t>(tag, TIFF_SHORT); }

std::string Handle::Text(uint32_t tag) const {
  const std::vector<char> text = Values<char>(tag, TIFF_ASCII);
  return {text.begin(), std::ranges::find(text, '\0')};
}

void Handle::Read(MutableBytes out) {
  constexpr uint64_t kWindow = 8 << 10;
  file_->CheckRange({position_, out.size()});
  if (out.size() >= kWindow) {
    file_->Read(position_, out);
  } else {
    if (position_ < window_offset_ || position_ + out.size() > window_offset_ + window_.size()) {
      Buffer window = std::move(window_);
      file_->Read(position_, window.Reset(std::min(kWindow, file_->size() - position_)));
      window_ = std::move(window);
      window_offset_ = position_;
    }
    std::ranges::copy(window_.bytes().subspan(position_ - window_offset_, out.size()), out.begin());
  }
  position_ += out.size();
}

tmsize_t Handle::OnRead(thandle_t self, void* out, tmsize_t size) {
  auto& handle = *static_cast<Handle*>(self);
  try {
    handle.Read({static_cast<uint8_t*>(out), static_cast<size_t>(size)});
    return size;
  } catch (const std::exception& error) {
    // libtiff would go on without a tag that it cannot read, such as the nodata value.
    if (!std::exchange(handle.is_cut_short_, true)) handle.fault_ = error.what();
    return 0;
  }
}

toff_t Handle::OnSeek(thandle_t self, toff_t offset, int whence) {
  auto& handle = *static_cast<Handle*>(self);
  if (whence == SEEK_CUR) offset += handle.position_;
  if (whence == SEEK_END) offset += handle.file_->size();
  return handle.position_ = offset;
}

int Handle::OnError(TIFF* /*tiff*/, void* self, const char* /*source*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  std::string& fault = static_cast<Handle*>(self)->fault_;
  if (fault.empty()) fault = text.data();
  return 1;
}

// The JPEG and fax decoders only warn when they make up the pixels of damaged data.
int Handle::OnWarning(TIFF* tiff, void* self, const char* source, const char* format, va_list arguments) {
  const std::string_view from = source != nullptr ? source : "";
  const bool loses_pixels = from == "JPEGLib" || from.starts_with("Fax") ||
                            std::string_view(format).starts_with("Improper JPEG strip/tile size");
  return loses_pixels ? OnError(tiff, self, source, format, arguments) : 1;
}

}  // namespace beacon::tiff
