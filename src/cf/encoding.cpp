#include "cf/encoding.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/text.h"

namespace beacon {
namespace {

// An attribute's numbers, also where they were written as text ("-999", "1.0e20f"). Other text gives none.
std::vector<long double> NumbersOf(const Attribute* attribute) {
  std::vector<long double> numbers;
  if (attribute == nullptr) return numbers;
  if (attribute->type != ElementType::kText) {
    for (size_t i = 0; i < attribute->count(); ++i) numbers.push_back(attribute->Number<long double>(i));
    return numbers;
  }
  for (const std::string& text : attribute->texts) {
    for (std::string_view word : Split(text, " ,\t\n")) {
      if (word.starts_with('+')) word.remove_prefix(1);
      long double number = 0;
      const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
      const std::string_view suffix(end, word.end());
      if (error != std::errc() || !(suffix.empty() || suffix == "f")) return {};
      numbers.push_back(number);
    }
  }
  return numbers;
}

// The double that someone meant who stored it as this float: -999.9 for -999.9f.
double DecimalMeaning(float value) {
  std::array<char, 32> text{};
  double meaning = value;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), value).ptr, meaning);
  return meaning;
}

ElementType ApplyUnsigned(const Variable& variable) {
  const Attribute* flag = FindAttribute(variable.attributes, "_Unsigned");
  if (flag == nullptr || !IsInteger(variable.type) || flag->count() != 1) return variable.type;
  const std::string text = AsciiLower(TextAttribute(variable, "_Unsigned"));
  const bool is_text = flag->type == ElementType::kText;
  if (is_text && text != "true" && text != "false") return variable.type;
  const bool is_unsigned = is_text ? text == "true" : flag->Number<double>(0) != 0;
  // Each signed type is followed by its unsigned twin.
  return static_cast<ElementType>((static_cast<unsigned>(variable.type) & ~1U) | (is_unsigned ? 1U : 0U));
}

// `number` as an element of `type`, if it is one.
template <typename T>
std::optional<T> AsElement(long double number) {
  return !std::isnan(number) && Fits<T>(number) ? std::optional(static_cast<T>(number)) : std::nullopt;
}

// A number in the variable's own type, as _Unsigned reads it: -1 in a short is 65535.
long double Reinterpret(long double number, ElementType written, ElementType stored) {
  if (written == stored) return number;
  return VisitNumber(written, [&]<typename Written>(Written) {
    const std::optional<Written> element = AsElement<Written>(number);
    if (!element) return number;
    return VisitNumber(stored, [&]<typename T>(T) { return static_cast<long double>(static_cast<T>(*element)); });
  });
}

void AddMissingElement(std::string element, Encoding& encoding) {
  if (std::ranges::find(encoding.missing, element) == encoding.missing.end()) {
    encoding.missing.push_back(std::move(element));
  }
}

void AddMissingNumbers(const Variable& variable, const Attribute* attribute, Encoding& encoding) {
  const auto add = [&](long double number) {
    VisitNumber(encoding.stored, [&]<typename T>(T) {
      if (const auto element = AsElement<T>(Reinterpret(number, variable.type, encoding.stored))) {
        AddMissingElement(std::string(reinterpret_cast<const char*>(&*element), sizeof(T)), encoding);
      }
    });
  };
  const std::vector<long double> numbers = NumbersOf(attribute);
  constexpr size_t kMaxMissingValues = 1024;
  if (numbers.size() > kMaxMissingValues) {
    encoding.problem = std::format("its {} has more than {} values", attribute->name, kMaxMissingValues);
    return;
  }
  for (const long double number : numbers) {
    add(number);
    if (attribute->type == ElementType::kFloat32 && encoding.stored == ElementType::kFloat64) {
      add(DecimalMeaning(static_cast<float>(number)));
    }
  }
}

void ReadMissingNumbers(const Dataset& dataset, const Variable& variable, Encoding& encoding) {
  const Attribute* fill = FindAttribute(variable.attributes, "_FillValue");
  AddMissingNumbers(variable, fill, encoding);
  AddMissingNumbers(variable, FindAttribute(variable.attributes, "missing_value"), encoding);
  if (variable.missing_marker) AddMissingNumbers(variable, &*variable.missing_marker, encoding);
  // No measurement equals the default fill of a float, whatever the format. An integer's may well be data.
  const bool has_default_fill = !IsInteger(variable.type) || (dataset.is_netcdf && encoding.element_size > 1);
  if (fill == nullptr && has_default_fill) AddMissingElement(DefaultFill(variable.type), encoding);
  encoding.nan_is_missing = !IsInteger(variable.type);
}

void ReadMissingTexts(const Dataset& dataset, const Variable& variable, Encoding& encoding) {
  const Attribute* fill = FindAttribute(variable.attributes, "_FillValue");
  const Attribute* marker = variable.missing_marker ? &*variable.missing_marker : nullptr;
  for (const Attribute* attribute : {fill, FindAttribute(variable.attributes, "missing_value"), marker}) {
    if (attribute != nullptr)
      encoding.missing.insert(encoding.missing.end(), attribute->texts.begin(), attribute->texts.end());
  }
  if (fill == nullptr && dataset.is_netcdf && variable.type == ElementType::kChar) encoding.missing.emplace_back();
}

void ReadPacking(const Variable& variable, Encoding& encoding) {
  Packing packing;
  for (const auto& [name, target] :
       {std::pair("scale_factor", &packing.scale), std::pair("add_offset", &packing.offset)}) {
    const Attribute* attribute = FindAttribute(variable.attributes, name);
    if (attribute == nullptr) continue;
    const std::vector<long double> numbers = NumbersOf(attribute);
    if (numbers.size() == 1 && std::isfinite(static_cast<double>(numbers[0]))) {
      *target = static_cast<double>(numbers[0]);
    } else {
      encoding.problem =
          std::format("its {} is not one finite number; pass decode => false for the stored values", name);
    }
    encoding.packing = packing;
    encoding.type = ValueType::kFloat64;
  }
}

void ReadValidRange(const Variable& variable, Encoding& encoding) {
  const auto bound = [&](std::string_view name, size_t index, size_t count) -> std::optional<ValidBound> {
    const Attribute* attribute = FindAttribute(variable.attributes, name);
    const std::vector<long double> numbers = NumbersOf(attribute);
    if (numbers.size() != count) return std::nullopt;
    // A float bound on packed integers can only be meant in unpacked units.
    const bool is_float = IsNumeric(attribute->type) && !IsInteger(attribute->type);
    if (encoding.packing && is_float && IsInteger(variable.type)) return ValidBound{numbers[index], *encoding.packing};
    if (encoding.stored == ElementType::kFloat32) return ValidBound{static_cast<float>(numbers[index])};
    return ValidBound{Reinterpret(numbers[index], variable.type, encoding.stored)};
  };
  encoding.valid_min = bound("valid_range", 0, 2);
  encoding.valid_max = bound("valid_range", 1, 2);
  if (!encoding.valid_min) encoding.valid_min = bound("valid_min", 0, 1);
  if (!encoding.valid_max) encoding.valid_max = bound("valid_max", 0, 1);
}

void ReadTime(const Variable& variable, const Variable* bounded, Encoding& encoding) {
  const auto inherited = [&](std::string_view name) {
    const std::string_view own = TextAttribute(variable, name);
    return own.empty() && bounded != nullptr ? TextAttribute(*bounded, name) : own;
  };
  const bool is_time_type = !variable.time_units.empty();
  const std::string_view units = is_time_type ? variable.time_units : inherited("units");
  const std::string_view calendar = is_time_type ? "proleptic_gregorian" : inherited("calendar");
  try {
    if (const std::optional<TimeUnits> parsed = ParseTimeUnits(units)) {
      encoding.type = encoding.time.emplace(*parsed, calendar).type();
    }
  } catch (const Error& error) {
    encoding.notice =
        std::format("is left as a number, because its units '{}' cannot be decoded: {}", units, error.what());
  }
}

}  // namespace

Encoding Encoding::Plain(ElementType type) {
  return {.stored = type, .element_size = ElementSize(type), .type = ValueTypeOf(type)};
}

void Encoding::Convert(Packing linear) {
  const Packing own = packing.value_or(Packing{});
  packing = {own.scale * linear.scale, (own.offset * linear.scale) + linear.offset};
  type = ValueType::kFloat64;
}

Encoding EncodingOf(const Dataset& dataset, const Variable& variable, const Variable* bounded, DecodeOptions options) {
  if ((!options.decode && !variable.nullable_type) || variable.type == ElementType::kBool)
    return Encoding::Plain(variable.type);
  Encoding encoding = Encoding::Plain(ApplyUnsigned(variable));
  if (!IsNumeric(variable.type)) {
    ReadMissingTexts(dataset, variable, encoding);
    return encoding;
  }
  ReadMissingNumbers(dataset, variable, encoding);
  ReadPacking(variable, encoding);
  if (options.valid_range) ReadValidRange(variable, encoding);
  ReadTime(variable, bounded, encoding);
  return encoding;
}

std::string_view TextAttribute(const Variable& variable, std::string_view name) {
  const Attribute* attribute = FindAttribute(variable.attributes, name);
  if (attribute == nullptr || attribute->texts.size() != 1) return {};
  return Trim(TrimPadding(attribute->texts[0]));
}

}  // namespace beacon
