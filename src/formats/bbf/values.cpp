#include "formats/bbf/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <deque>
#include <limits>
#include <ranges>

#include "array/padded_array.h"
#include "common/checked.h"
#include "common/text.h"

namespace beacon::bbf {
namespace {

using enum ElementType;

// No UTF-8 has this byte.
constexpr std::string_view kNullText = "\xff";

template <typename T>
constexpr T kNull = [] {
  if (std::is_floating_point_v<T>) return std::numeric_limits<T>::quiet_NaN();
  return std::is_signed_v<T> ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}();

template <typename T>
T Load(Bytes bytes, uint64_t index) {
  T value;
  std::memcpy(&value, bytes.data() + (index * sizeof(T)), sizeof(T));
  return value;
}

// Buffers may be longer than they need be.
Bytes Leading(const Rkyv& array, uint64_t offset, uint64_t size) {
  const Bytes bytes = array.Vec(offset, 1).bytes();
  if (bytes.size() < size) throw Error("it is damaged: an array is longer than its buffer");
  return bytes.first(size);
}

Type TypeOf(const Rkyv& array) {
  const uint8_t tag = array.Tag() == 0 ? array.Boxed(32).Tag() : array.Tag();
  if (tag == 0) throw Error("it is damaged: an array has runs of runs");
  return Type(tag - 1);
}

void Store(long double number, Type wanted, uint8_t* element) {
  const bool fits = VisitNumber(wanted.own(), [&]<typename T>(T) { return Fits<T>(number); });
  VisitNumber(wanted.held(), [&]<typename T>(T) {
    if (!fits || static_cast<T>(number) == kNull<T>) throw Error("{} does not fit the type of its column", number);
    *reinterpret_cast<T*>(element) = static_cast<T>(number);
  });
}

std::string Spelling(long double number, Type type) {
  if (type.is_time()) {
    const auto ticks = static_cast<int64_t>(number);
    const int64_t part = ((ticks % type.ticks_a_second()) + type.ticks_a_second()) % type.ticks_a_second();
    const std::chrono::sys_seconds time{
        std::chrono::seconds((ticks / type.ticks_a_second()) - (ticks < 0 && part != 0 ? 1 : 0))};
    return std::format("{:%FT%T}", time) +
           (part != 0 ? '.' + std::to_string(type.ticks_a_second() + part).substr(1) : "");
  }
  if (type.own() == kBool) return number != 0 ? "true" : "false";
  std::string text = VisitNumber(type.own(), [&]<typename T>(T) { return std::format("{}", static_cast<T>(number)); });
  return IsInteger(type.own()) || text.find_first_not_of("-0123456789") != std::string::npos ? text : text + ".0";
}

// Where every value of From is one of To.
template <typename From, typename To>
void Widen(Bytes from, uint64_t count, To* out) {
  // NOLINTNEXTLINE(*-signed-char-misuse): it is a number.
  for (uint64_t i = 0; i < count; ++i) out[i] = Load<From>(from, i);
}

void WidenAll(ElementType type, Bytes from, uint64_t count, uint8_t* out) {
  VisitNumber(type, [&]<typename T>(T) {
    if constexpr (std::is_floating_point_v<T> || sizeof(T) == sizeof(int64_t)) {
      std::ranges::copy(from, out);
    } else {
      using Wider = std::conditional_t<sizeof(T) == 1, int16_t, std::conditional_t<sizeof(T) == 2, int32_t, int64_t>>;
      Widen<T>(from, count, reinterpret_cast<Wider*>(out));
    }
  });
}

}  // namespace

Type::Type(uint8_t tag) : tag_(tag) {
  if (tag > kText + 1) throw Error("the type {} is not supported", tag);
}

int64_t Type::ticks_a_second() const { return std::array{1, 1'000, 1'000'000, 1'000'000'000}.at(tag_ - kSeconds); }

ElementType Type::own() const {
  constexpr std::array kTypes{
      ElementType::kText, kBool,    kInt8,  kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
      kFloat32,           kFloat64, kInt64, kInt64, kInt64, kInt64};
  return tag_ < kTypes.size() ? kTypes[tag_] : ElementType::kText;
}

ElementType Type::held() const {
  const ElementType type = own();
  if (type == kBool || type <= kUInt8) return kInt16;
  if (type <= kUInt16) return kInt32;
  return type <= kUInt32 ? kInt64 : type;
}

std::string_view Type::null_element() const {
  if (is_text()) return {reinterpret_cast<const char*>(&kNullText), sizeof(std::string_view)};
  return VisitNumber(
      held(), []<typename T>(T) { return std::string_view(reinterpret_cast<const char*>(&kNull<T>), sizeof(T)); });
}

Variable Type::Describe(std::string name) const {
  Variable variable{.name = std::move(name), .type = held(), .nullable_type = own()};
  Attribute& marker = variable.missing_marker.emplace("null", held());
  (is_text() ? marker.texts.emplace_back() : marker.numbers) = is_text() ? kNullText : null_element();
  if (is_time())
    variable.time_units =
        std::format("{}seconds since 1970-01-01", std::array{"", "milli", "micro", "nano"}.at(tag_ - kSeconds));
  return variable;
}

Values::Values(Rkyv array) : array_(array), has_runs_(array.Tag() == 0), type_(TypeOf(array)) {
  if (has_runs_) {
    const auto runs = array.Get<uint64_t>(24);
    if (runs > 0) size_ = Load<uint32_t>(Leading(array, 8, CheckedMultiply(runs, sizeof(uint32_t))), runs - 1);
  } else if (type_.is_null()) {
    size_ = array.Get<uint64_t>(8);
  } else {
    const uint64_t length_offset = type_.is_text() && !type_.is_binary() ? 40 : 24;
    size_ = array.Get<uint64_t>(length_offset);
    if (array.Option(length_offset + 8)) validity_ = Leading(array, length_offset + 16, CeilDivide(size_, 8));
  }
}

void Values::Read(uint64_t first, uint64_t count, Type wanted, Block& out) const {
  if (first > size_ || count > size_ - first) throw Error("it is damaged: an array is shorter than its shape");
  if (type_.is_binary()) throw Error("it holds bytes, whose lengths the format does not keep");
  const std::string_view null = wanted.null_element();
  out.elements.Reset(CheckedMultiply(count, null.size()));
  if (has_runs_) {
    ReadRuns(first, count, wanted, out);
  } else if (type_.is_null()) {
    FillBlock({count}, null.size(), null, out);
  } else if (type_.is_text()) {
    ReadTexts(first, count, wanted, out);
  } else {
    ReadNumbers(first, count, wanted, out);
  }
  for (uint64_t i = 0; !validity_.empty() && i < count; ++i) {
    if (IsNull(first + i)) std::ranges::copy(null, out.elements.data() + (i * null.size()));
  }
}

void Values::ReadRuns(uint64_t first, uint64_t count, Type wanted, Block& out) const {
  if (count == 0) return;
  const auto runs = std::views::iota(uint64_t{0}, array_.Get<uint64_t>(24));
  const Bytes ends = Leading(array_, 8, runs.size() * sizeof(uint32_t));
  const auto run_of = [&](uint64_t index) {
    return *std::ranges::partition_point(runs, [&](uint64_t run) { return Load<uint32_t>(ends, run) <= index; });
  };
  const uint64_t first_run = run_of(first);
  const uint64_t last_run = std::max(first_run, run_of(first + count - 1));
  Block values;
  Values(array_.Boxed(32)).Read(first_run, last_run + 1 - first_run, wanted, values);
  const size_t size = wanted.null_element().size();
  uint64_t done = 0;
  for (uint64_t run = first_run; run <= last_run && run < runs.size(); ++run) {
    const uint8_t* value = values.elements.data() + ((run - first_run) * size);
    for (const uint64_t end = Load<uint32_t>(ends, run); done < count && first + done < end; ++done)
      std::memcpy(out.elements.data() + (done * size), value, size);
  }
  if (done != count) throw Error("it is damaged: its runs are out of order");
  out.owners = std::move(values.owners);
}

void Values::ReadTexts(uint64_t first, uint64_t count, Type wanted, Block& out) const {
  const std::string_view characters = AsText(array_.Vec(8, 1).bytes());
  const Bytes offsets = Leading(array_, 24, CheckedMultiply(CheckedAdd(size_, 1), sizeof(uint32_t)));
  for (uint64_t i = 0; i < count; ++i) {
    const auto start = Load<uint32_t>(offsets, first + i);
    const auto end = Load<uint32_t>(offsets, first + i + 1);
    if (start > end || end > characters.size()) throw Error("it is damaged: a text lies outside its array");
    const std::string_view text = characters.substr(start, end - start);
    if (wanted.is_text()) {
      out.elements.as<std::string_view>()[i] = text;
    } else if (!IsNull(first + i)) {
      long double number = 0;
      if (wanted.is_time() || text.empty() || std::from_chars(text.begin(), text.end(), number).ptr != text.end())
        throw Error("'{}' does not fit the type of its column", ToValidUtf8(text.substr(0, 100)));
      Store(number, wanted, out.elements.data() + (i * ElementSize(wanted.held())));
    }
  }
}

void Values::ReadNumbers(uint64_t first, uint64_t count, Type wanted, Block& out) const {
  const ElementType own = type_.own();
  const size_t size = ElementSize(own);
  const Bytes all = Leading(array_, 8, own == kBool ? CeilDivide(size_, 8) : CheckedMultiply(size_, size));
  if (type_ == wanted && own != kBool) {
    WidenAll(own, all.subspan(first * size, count * size), count, out.elements.data());
    // Only these have no value to spare. As a time it is NaT.
    const uint64_t* words = out.elements.as<uint64_t>();
    const uint64_t null = own == kUInt64 ? kNull<uint64_t> : static_cast<uint64_t>(kNull<int64_t>);
    if (type_.is_time() || (own != kInt64 && own != kUInt64) || std::find(words, words + count, null) == words + count)
      return;
  }
  const auto texts = std::make_shared<std::deque<std::string>>();
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t index = first + i;
    if (IsNull(index)) continue;
    long double number = own == kBool
                             ? (all[index / 8] >> (index % 8)) & 1U
                             : VisitNumber(own, [&]<typename T>(T) -> long double { return Load<T>(all, index); });
    if (wanted.is_text()) {
      out.elements.as<std::string_view>()[i] = texts->emplace_back(Spelling(number, type_));
      continue;
    }
    if (type_.is_time() && wanted.is_time())
      number = type_.ticks_a_second() > wanted.ticks_a_second()
                   ? std::trunc(number / (static_cast<long double>(type_.ticks_a_second()) / wanted.ticks_a_second()))
                   : number * (static_cast<long double>(wanted.ticks_a_second()) / type_.ticks_a_second());
    Store(number, wanted, out.elements.data() + (i * ElementSize(wanted.held())));
  }
  out.owners.push_back(texts);
}

}  // namespace beacon::bbf
