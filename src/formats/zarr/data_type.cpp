#include "formats/zarr/data_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "array/array.h"
#include "common/checked.h"
#include "formats/zarr/node.h"

namespace beacon::zarr {
namespace {

using Kind = Member::Kind;
using NumberKind = NumberFormat::Kind;
using Synonym = std::pair<std::string_view, std::string_view>;

constexpr size_t kMaxRecordBytes = 16 << 20;
constexpr size_t kMaxMembers = 10'000;

constexpr auto kTypeStrings = std::to_array<Synonym>({{"bool", "|b1"},
                                                      {"int8", "|i1"},
                                                      {"int16", "<i2"},
                                                      {"int32", "<i4"},
                                                      {"int64", "<i8"},
                                                      {"uint8", "|u1"},
                                                      {"uint16", "<u2"},
                                                      {"uint32", "<u4"},
                                                      {"uint64", "<u8"},
                                                      {"float16", "<f2"},
                                                      {"float32", "<f4"},
                                                      {"float64", "<f8"},
                                                      {"complex64", "<c8"},
                                                      {"complex128", "<c16"},
                                                      {"string", "|O"},
                                                      {"bytes", "|O"},
                                                      {"variable_length_bytes", "|O"}});

constexpr auto kTimeUnits = std::to_array<Synonym>({{"Y", "years"},
                                                    {"M", "months"},
                                                    {"W", "weeks"},
                                                    {"D", "days"},
                                                    {"h", "hours"},
                                                    {"m", "minutes"},
                                                    {"s", "seconds"},
                                                    {"ms", "milliseconds"},
                                                    {"us", "microseconds"},
                                                    {"μs", "microseconds"},
                                                    {"ns", "nanoseconds"},
                                                    {"ps", "picoseconds"},
                                                    {"fs", "femtoseconds"},
                                                    {"as", "attoseconds"},
                                                    {"generic", ""}});

std::string_view Translate(std::span<const Synonym> synonyms, std::string_view word) {
  const auto found = std::ranges::find(synonyms, word, &Synonym::first);
  return found == synonyms.end() ? word : found->second;
}

// Takes the digits from the front of `text`.
uint64_t TakeCount(std::string_view& text, uint64_t if_none) {
  text = {std::from_chars(text.begin(), text.end(), if_none).ptr, text.end()};
  return if_none;
}

// From "[10s]".
std::string TimeUnit(std::string_view brackets) {
  if (brackets.size() < 2) return "";
  std::string_view code = brackets.substr(1, brackets.size() - 2);
  const uint64_t factor = TakeCount(code, 1);
  const std::string_view unit = Translate(kTimeUnits, code);
  return factor == 1 || unit.empty() ? std::string(unit) : std::format("{} {}", factor, unit);
}

// NumPy's spelling of a version 3 type without members, such as "<f4".
std::string TypeString(const Extension& type) {
  const auto length = [&] { return type.configuration.Required("length_bytes").Count(); };
  if (type.name == "fixed_length_utf32") return std::format("<U{}", length() / sizeof(char32_t));
  if (type.name == "null_terminated_bytes") return std::format("|S{}", length());
  if (type.name == "raw_bytes") return std::format("|V{}", length());
  if (type.name == "numpy.datetime64" || type.name == "numpy.timedelta64") {
    return std::format("<{}8[{}{}]", type.name == "numpy.datetime64" ? 'M' : 'm',
                       type.configuration.Required("scale_factor").Count(), type.configuration.Required("unit").Text());
  }
  return std::string(Translate(kTypeStrings, type.name));
}

class TypeParser {
 public:
  DataType Parse(const Json& type) && {
    Add(type);
    if (type_.size == 0) throw Error("the data type {} has no size", type.Excerpt());
    return std::move(type_);
  }

 private:
  void Add(const Json& type) {
    if (type.Is<Json::List>()) {
      AddFields(type);
      return;
    }
    const Extension extension = Extension::Of(type);
    if (extension.name == "struct" || extension.name == "structured") {
      AddFields(extension.configuration.Required("fields"));
    } else if (!AddTypeString(TypeString(extension))) {
      throw Error("the data type {} is not supported", type.Excerpt());
    }
  }

  // Each is {"name", "data_type"}, [name, type] or [name, type, shape].
  void AddFields(const Json& fields) {
    for (const Json& field : fields.Items()) {
      const bool is_object = field.Is<Json::Members>();
      if (!is_object && field.Items().size() < 2) throw Error("the member {} has no type", field.Excerpt());
      path_.push_back((is_object ? field.Required("name") : field.Items()[0]).Text());
      const Json& type = is_object ? field.Required("data_type") : field.Items()[1];
      if (!is_object && field.Items().size() > 2) {
        const uint64_t size = CheckedMultiply(TypeParser().Parse(type).size, CellCount(field.Items()[2].Counts()));
        AddMember({.kind = Kind::kUnsupported, .size = size, .problem = "it is an array within each element"});
      } else {
        Add(type);
      }
      path_.pop_back();
    }
  }

  bool AddTypeString(std::string_view text) {
    const bool is_big_endian = text.starts_with('>');
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.empty()) return false;
    const char letter = text[0];
    text.remove_prefix(1);
    const uint64_t count = TakeCount(text, 0);
    if (!text.empty() && letter != 'M' && letter != 'm') return false;
    Member member{.size = count, .number = {.is_big_endian = is_big_endian}};
    const auto add_number = [&](Kind kind, NumberKind number, size_t least, size_t most) {
      if (!std::has_single_bit(member.size) || member.size < least || member.size > most) return false;
      member.kind = kind;
      member.number = {number, member.size, is_big_endian};
      return AddMember(member);
    };
    switch (letter) {
      case 'b':
        return add_number(Kind::kBool, NumberKind::kUnsigned, 1, 1);
      case 'i':
      case 'u':
        return add_number(Kind::kNumber, letter == 'i' ? NumberKind::kSigned : NumberKind::kUnsigned, 1, 8);
      case 'f':
        return add_number(Kind::kNumber, NumberKind::kFloat, 2, 8);
      case 'c':
        member.size /= 2;
        return count % 2 == 0 && std::ranges::all_of(std::array{"r", "i"}, [&](const char* part) {
                 member.path = {part};
                 return add_number(Kind::kNumber, NumberKind::kFloat, 4, 8);
               });
      case 'M':
      case 'm':
        member.unit = TimeUnit(text);
        return add_number(letter == 'M' ? Kind::kDatetime : Kind::kTimedelta, NumberKind::kSigned, 8, 8);
      case 'S':
        return AddMember({.kind = Kind::kBytes, .size = count});
      case 'U':
        member.number.size = sizeof(char32_t);
        return AddMember(
            {.kind = Kind::kUtf32, .size = CheckedMultiply(count, sizeof(char32_t)), .number = member.number});
      case 'O':
        return path_.empty() && AddMember({.kind = Kind::kVariableText, .size = sizeof(std::string_view)});
      case 'V':
        return AddMember({.kind = Kind::kUnsupported, .size = count, .problem = "it holds raw bytes"});
      default:
        return false;
    }
  }

  bool AddMember(Member member) {
    member.path.insert(member.path.begin(), path_.begin(), path_.end());
    member.offset = type_.size;
    type_.size = CheckedAdd(type_.size, member.size);
    if (type_.size > kMaxRecordBytes || type_.members.size() == kMaxMembers) {
      throw Error("its elements have more than 16 MiB or {} members", kMaxMembers);
    }
    type_.members.push_back(std::move(member));
    return true;
  }

  DataType type_;
  std::vector<std::string> path_;
};

}  // namespace

ElementType Member::element_type() const {
  if (is_text()) return ElementType::kText;
  if (kind == Kind::kBool) return ElementType::kBool;
  if (number.kind == NumberKind::kFloat) return size == sizeof(double) ? ElementType::kFloat64 : ElementType::kFloat32;
  // The integer types are in order of size, each signed one before its unsigned twin.
  return static_cast<ElementType>((2 * std::countr_zero(size)) + (number.kind == NumberKind::kUnsigned ? 1 : 0));
}

DataType ParseDataType(const Json& type) { return TypeParser().Parse(type); }

NumberFormat ParseNumberFormat(const Json& type) {
  const std::vector<Member> members = ParseDataType(type).members;
  if (members.size() != 1 || members[0].is_text() || members[0].kind == Kind::kUnsupported) {
    throw Error("found the type {} where that of a number is needed", type.Excerpt());
  }
  return members[0].number;
}

}  // namespace beacon::zarr
