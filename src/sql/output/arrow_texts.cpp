#include "sql/output/arrow_texts.h"

#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "common/buffer.h"
#include "duckdb/common/exception.hpp"

namespace beacon {

using duckdb::string_t;

struct ArrowTexts::Buffers {
  size_t rows() const { return offsets.size() - 1; }

  // Adds rows whose offsets are still to be set, and returns the first of those.
  int32_t* Grow(size_t count, size_t bytes) {
    const size_t used = offsets.back();
    if (used + bytes > INT32_MAX) throw duckdb::InvalidInputException("a batch of Arrow holds at most 2 GiB of text");
    if (const size_t needed = used + bytes + string_t::INLINE_LENGTH; needed > characters.size()) {
      Buffer larger;
      std::copy_n(characters.data(), used, larger.Reset(std::max(needed, 2 * characters.size())).data());
      characters = std::move(larger);
    }
    offsets.resize(offsets.size() + count);
    validity.resize((rows() + 7) / 8, UINT8_MAX);
    return &offsets[offsets.size() - count - 1] + 1;
  }

  void Repeat(std::string_view text, size_t count) {
    size_t end = offsets.back();
    int32_t* ends = Grow(count, count * text.size());
    for (size_t row = 0; row < count; ++row) {
      text.copy(characters.as<char>() + end, text.size());
      ends[row] = static_cast<int32_t>(end += text.size());
    }
  }

  size_t Append(duckdb::Vector& vector, size_t count) {
    duckdb::UnifiedVectorFormat unified;
    vector.ToUnifiedFormat(count, unified);
    const auto* texts = duckdb::UnifiedVectorFormat::GetData<string_t>(unified);
    size_t bytes = 0;
    for (size_t row = 0; row < count; ++row) {
      const size_t index = unified.sel->get_index(row);
      if (unified.validity.RowIsValid(index)) bytes += texts[index].GetSize();
    }
    const size_t first = rows();
    size_t end = offsets.back();
    int32_t* ends = Grow(count, bytes);
    char* out = characters.as<char>();
    for (size_t row = 0; row < count; ++row) {
      const size_t index = unified.sel->get_index(row);
      if (unified.validity.RowIsValid(index)) {
        const string_t text = texts[index];
        // A fixed size needs no call, and the buffer has room for it.
        if (text.IsInlined()) {
          std::memcpy(out + end, text.GetData(), string_t::INLINE_LENGTH);
        } else {
          std::memcpy(out + end, text.GetData(), text.GetSize());
        }
        end += text.GetSize();
      } else {
        validity[(first + row) / 8] &= ~(1U << ((first + row) % 8));
        ++nulls;
      }
      ends[row] = static_cast<int32_t>(end);
    }
    return bytes;
  }

  std::vector<uint8_t> validity;
  std::vector<int32_t> offsets{0};
  Buffer characters;
  int64_t nulls = 0;
};

size_t ArrowTexts::Append(duckdb::Vector& texts, size_t count) {
  const size_t offset_bytes = count * sizeof(int32_t);
  if (!own_ && texts.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR && !duckdb::ConstantVector::IsNull(texts)) {
    const string_t& value = *duckdb::ConstantVector::GetData<string_t>(texts);
    const std::string_view text(value.GetData(), value.GetSize());
    if (repeats_ == 0 && text != text_) {
      text_ = text;
      shared_.reset();
    }
    if (text == text_) {
      repeats_ += count;
      return offset_bytes + (count * text.size());
    }
  }
  if (!own_) {
    own_ = std::make_shared<Buffers>();
    own_->Repeat(text_, std::exchange(repeats_, 0));
  }
  return offset_bytes + own_->Append(texts, count);
}

ArrowArray ArrowTexts::FinishBatch() {
  struct Exported {
    std::shared_ptr<const Buffers> owner;
    std::array<const void*, 3> pointers;
  };

  const size_t rows = own_ ? own_->rows() : std::exchange(repeats_, 0);
  if (!own_ && (!shared_ || shared_->rows() < rows)) {
    auto longer = std::make_shared<Buffers>();
    longer->Repeat(text_, rows);
    shared_ = std::move(longer);
  }
  const std::shared_ptr<const Buffers> buffers = own_ ? std::exchange(own_, nullptr) : shared_;
  auto exported = std::make_unique<Exported>(Exported{
      buffers,
      {buffers->nulls > 0 ? buffers->validity.data() : nullptr, buffers->offsets.data(), buffers->characters.data()}});
  return {.length = static_cast<int64_t>(rows),
          .null_count = buffers->nulls,
          .n_buffers = 3,
          .buffers = exported->pointers.data(),
          .release =
              [](ArrowArray* array) {
                const std::unique_ptr<Exported> ended(static_cast<Exported*>(array->private_data));
                array->release = nullptr;
              },
          .private_data = exported.release()};
}

}  // namespace beacon
