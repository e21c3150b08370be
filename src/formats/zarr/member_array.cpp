#include "formats/zarr/member_array.h"

#include <unicode/utf8.h>

#include "array/codecs/byte_reader.h"
#include "array/codecs/byte_swap.h"
#include "array/read_context.h"
#include "array/strided_array.h"

namespace beacon::zarr {
namespace {

using Kind = Member::Kind;

std::string_view WithoutNuls(std::string_view text) { return text.substr(0, text.find_last_not_of('\0') + 1); }

// In place, since no character is longer in UTF-8.
std::string_view Utf32ToUtf8(MutableBytes text) {
  constexpr uint32_t kReplacement = 0xfffd;
  constexpr uint32_t kLastCode = 0x10ffff;
  size_t size = 0;
  for (size_t at = 0; at < text.size(); at += sizeof(char32_t)) {
    uint32_t code = LoadLittleEndian(text.subspan(at, sizeof(char32_t)));
    if (code > kLastCode || U_IS_SURROGATE(code)) code = kReplacement;
    U8_APPEND_UNSAFE(text, size, code);
  }
  return AsText(text.first(size));
}

void ConvertTexts(const Member& member, Block& block) {
  const auto characters = std::make_shared<Buffer>(std::move(block.elements));
  const uint64_t count = CellCount(block.shape);
  block.elements.Reset(count * sizeof(std::string_view));
  for (uint64_t i = 0; i < count; ++i) {
    const MutableBytes text = characters->bytes().subspan(i * member.size, member.size);
    block.elements.as<std::string_view>()[i] =
        WithoutNuls(member.kind == Kind::kUtf32 ? Utf32ToUtf8(text) : AsText(text));
  }
  block.owners.push_back(characters);
}

bool IsHalf(const Member& member) { return member.number.kind == NumberFormat::Kind::kFloat && member.size == 2; }

void Gather(const Member& member, size_t record_size, const Block& records, Buffer& out) {
  out.Reset(CellCount(records.shape) * member.size);
  if (member.size > 0) GatherRuns(records.elements.data() + member.offset, record_size, member.size, out.bytes());
}

class MemberArray final : public Array {
 public:
  MemberArray(std::shared_ptr<const Array> records, Member member)
      : Array(records->shape(), ElementSize(member.element_type()), records->chunk_shape()),
        records_(std::move(records)),
        member_(std::move(member)) {}

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    if (member_.size == records_->element_size()) {
      records_->Read(box, context, out);
    } else {
      const std::shared_ptr<const Block> records = context.ReadShared(records_, box);
      out.shape = records->shape;
      out.owners.clear();
      Gather(member_, records_->element_size(), *records, out.elements);
    }
    ConvertValues(member_, out, context.scratch[0]);
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& context) const override { records_->Prefetch(boxes, context); }

 private:
  std::shared_ptr<const Array> records_;
  Member member_;
};

}  // namespace

std::shared_ptr<const Array> MemberOf(std::shared_ptr<const Array> records, const Member& member) {
  const bool is_plain = (member.kind == Kind::kNumber || member.is_time() || member.kind == Kind::kVariableText) &&
                        !member.number.is_big_endian && !IsHalf(member) && member.size == records->element_size();
  return is_plain ? records : std::make_shared<MemberArray>(std::move(records), member);
}

void ConvertValues(const Member& member, Block& block, Buffer& spare) {
  if (member.number.is_big_endian) SwapBytes(block.elements.bytes(), member.number.size);
  if (member.kind == Kind::kBytes || member.kind == Kind::kUtf32) {
    ConvertTexts(member, block);
  } else if (member.kind == Kind::kBool) {
    for (uint8_t& flag : block.elements.bytes()) flag = flag != 0 ? 1 : 0;
  } else if (IsHalf(member)) {
    CastNumbers({{member.number.kind, member.size}, {member.number.kind, sizeof(float)}}, block.elements.bytes(),
                spare.Reset(2 * block.elements.size()));
    block.elements.swap(spare);
  }
}

}  // namespace beacon::zarr
