#include "formats/zarr/fill_value.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "array/codecs/byte_reader.h"
#include "array/codecs/pipeline.h"

namespace beacon::zarr {
namespace {

using Kind = Member::Kind;
using NumberKind = NumberFormat::Kind;

[[noreturn]] void Refuse(const Json& fill) {
  throw Error("the fill_value {} does not fit the data type", fill.Excerpt());
}

template <typename T>
void StoreNumber(T value, NumberKind kind, NumberFormat format, MutableBytes out) {
  CastNumbers({{kind, sizeof(value)}, format}, {reinterpret_cast<const uint8_t*>(&value), sizeof(value)}, out);
}

void StoreFloat(const Json& fill, NumberFormat format, MutableBytes out) {
  if (fill.is_number()) {
    StoreNumber(fill.Number(), NumberKind::kFloat, format, out);
    return;
  }
  const std::string_view text = fill.Text();
  const bool is_bits = text.starts_with("0x");
  uint64_t bits = 0;
  double number = 0;
  const auto [end, error] = is_bits ? std::from_chars(text.begin() + 2, text.end(), bits, 16)
                                    : std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) Refuse(fill);
  if (is_bits) {
    StoreNumber(bits, NumberKind::kUnsigned, {NumberKind::kUnsigned, format.size, format.is_big_endian}, out);
  } else {
    StoreNumber(number, NumberKind::kFloat, format, out);
  }
}

void StoreInteger(const Json& fill, NumberFormat format, MutableBytes out) {
  long double number = 0;  // Holds every 64-bit integer.
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
          number = value;
        } else {
          Refuse(fill);
        }
      },
      fill.value);
  const bool is_signed = format.kind == NumberKind::kSigned;
  const long double end = std::ldexp(1.0L, static_cast<int>(8 * format.size) - (is_signed ? 1 : 0));
  if (number != std::floor(number) || number >= end || number < (is_signed ? -end : 0)) Refuse(fill);
  const uint64_t bits = is_signed ? static_cast<int64_t>(number) : static_cast<uint64_t>(number);
  StoreNumber(bits, NumberKind::kUnsigned, format, out);
}

void StoreUtf32(const Json& fill, NumberFormat format, MutableBytes out) {
  const Bytes text = AsBytes(fill.Text());  // The JSON parser has checked that it is UTF-8.
  for (size_t at = 0; at < text.size(); out = out.subspan(sizeof(char32_t))) {
    if (out.empty()) Refuse(fill);
    UChar32 code = 0;
    U8_NEXT_UNSAFE(text, at, code);
    StoreNumber(code, NumberKind::kSigned, format, out);
  }
}

void StoreBase64(const Json& fill, MutableBytes out) {
  const std::optional<std::string> bytes = DecodeBase64(fill.Text());
  if (!bytes || bytes->size() > out.size()) Refuse(fill);
  CopyBytes(AsBytes(*bytes), out);
}

// The part of a record's fill value that is about `member`.
const Json& FillOfMember(const Json& fill, const Member& member) {
  const Json* part = &fill;
  for (const std::string& name : member.path) {
    const bool is_complex = part->Is<Json::List>() && part->Items().size() == 2;
    part = is_complex ? &part->Items()[name == "r" ? 0 : 1] : &(*part)[name];
  }
  return *part;
}

void StoreMember(const Json& fill, const Member& member, MutableBytes out) {
  if (member.is_time() && (fill.is_null() || (fill.Is<std::string>() && fill.Text() == "NaT"))) {
    StoreNumber(kNotATime, NumberKind::kSigned, member.number, out);
    return;
  }
  // Old writers give text arrays the fill value 0.
  if (fill.is_null() || member.kind == Kind::kUnsupported || (member.is_text() && !fill.Is<std::string>())) return;
  if (member.kind == Kind::kBytes) {
    StoreBase64(fill, out);
  } else if (member.kind == Kind::kUtf32) {
    StoreUtf32(fill, member.number, out);
  } else if (member.number.kind == NumberKind::kFloat) {
    StoreFloat(fill, member.number, out);
  } else {
    StoreInteger(fill, member.number, out);
  }
}

}  // namespace

std::string ParseFillValue(const Json& fill, const DataType& type) {
  if (type.is_variable_text()) return fill.Is<std::string>() ? fill.Text() : "";
  std::string record(type.size, '\0');
  const MutableBytes bytes(reinterpret_cast<uint8_t*>(record.data()), record.size());
  if (fill.Is<std::string>() && !type.members[0].path.empty()) {
    StoreBase64(fill, bytes);
    return record;
  }
  for (const Member& member : type.members) {
    StoreMember(FillOfMember(fill, member), member, bytes.subspan(member.offset, member.size));
  }
  return record;
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() % 4 != 0) return std::nullopt;
  std::string bytes;
  uint32_t bits = 0;
  int bit_count = 0;
  for (const char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    const size_t digit = kDigits.find(letter);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = (bits << 6) | digit;
    bit_count += 6;
    if (bit_count >= 8) bytes += static_cast<char>(bits >> (bit_count -= 8));
  }
  return bytes;
}

}  // namespace beacon::zarr
