#include "cf/units.h"

#include <dlfcn.h>
#include <udunits2.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "common/text.h"

namespace beacon {
namespace {

using Unit = std::unique_ptr<ut_unit, decltype(&ut_free)>;

// UDUNITS keeps its status, and its parser's state, in globals.
std::mutex& Mutex() {
  static std::mutex mutex;
  return mutex;
}

const ut_system* System() {
  static const ut_system* const system = [] {
    ut_set_error_message_handler(ut_ignore);
    // The database lies beside the library, wherever the two have been installed.
    Dl_info library{};
    dladdr(dlsym(RTLD_DEFAULT, "ut_read_xml"), &library);
    const auto path = std::filesystem::path(library.dli_fname).parent_path() / "../share/udunits/udunits2.xml";
    const ut_system* read = ut_read_xml(path.c_str());
    if (read == nullptr) throw Error("cannot read the database of units, {}", path.string());
    return read;
  }();
  return system;
}

// Without case, blanks and underscores.
std::string Folded(std::string_view text) {
  std::string folded;
  for (const std::string_view word : Split(text, " _")) folded += AsciiLower(word);
  return folded;
}

// Spellings in real files that UDUNITS refuses or misreads: to it "degrees C" are coulombs, and "mb" millibarns.
std::string Respelled(std::string_view text) {
  static const std::map<std::string_view, std::string_view> spellings = [] {
    std::map<std::string_view, std::string_view> known;
    const auto add = [&](std::string_view unit, std::string_view list) {
      for (const std::string_view spelling : Split(list, " ")) known[spelling] = unit;
    };
    add("degC",
        "c °c degc deg.c degreec degreesc celsius degcelsius degreecelsius degreescelsius centigrade "
        "degreescentigrade");
    add("K", "k °k degk deg.k degreek degreesk degkelvin degreekelvin degreeskelvin");
    add("degF", "f °f degf deg.f degreef degreesf degreefahrenheit degreesfahrenheit");
    add("mbar", "mb");
    add("hPa", "hpa");
    add("degree", "deg degreesnorth degreenorth degreeseast degreeeast degn dege");
    add("1", "psu pss-78 pss78 practicalsalinityunits none unitless dimensionless -");
    return known;
  }();
  const auto found = spellings.find(Folded(text));
  return std::string(found != spellings.end() ? found->second : Trim(text));
}

Unit Parse(std::string_view text) {
  constexpr size_t kMaxLength = 256;
  return {text.size() > kMaxLength ? nullptr : ut_parse(System(), Respelled(text).c_str(), UT_UTF8), ut_free};
}

std::optional<Packing> Conversion(const Unit& from, const Unit& to) {
  const std::unique_ptr<cv_converter, decltype(&cv_free)> converter(ut_get_converter(from.get(), to.get()), cv_free);
  if (!converter) return std::nullopt;
  const auto convert = [&](double value) { return cv_convert_double(converter.get(), value); };
  // So far out, the offset is lost in rounding; and a power of two divides exactly.
  constexpr double kFar = 0x1p200;
  const Packing linear{.scale = convert(kFar) / kFar, .offset = convert(0)};
  const double expected = linear.scale + linear.offset;
  const bool is_linear =
      std::isfinite(expected) && std::abs(convert(1) - expected) <= 1e-12 * (std::abs(expected) + linear.scale);
  return is_linear && linear.scale != 0 ? std::optional(linear) : std::nullopt;
}

bool IsPureNumber(std::string_view text, const Unit& unit) {
  const std::string folded = Folded(text);
  const bool is_angle = folded.starts_with("deg") || folded.starts_with("rad");
  return unit && ut_is_dimensionless(unit.get()) != 0 && !is_angle;
}

}  // namespace

UnitRelation CompareUnits(std::string_view a, std::string_view b) {
  if (Respelled(a) == Respelled(b)) return UnitRelation::kSame;
  const std::scoped_lock lock(Mutex());
  const Unit first = Parse(a);
  const Unit second = Parse(b);
  if (IsPureNumber(a, first) || IsPureNumber(b, second)) return UnitRelation::kSame;
  if (!first || !second) return Folded(a) == Folded(b) ? UnitRelation::kSame : UnitRelation::kUnknown;
  const std::optional<Packing> conversion = Conversion(first, second);
  const bool is_same = conversion && std::abs(conversion->scale - 1) < 1e-9 && std::abs(conversion->offset) < 1e-9;
  return is_same ? UnitRelation::kSame : UnitRelation::kDifferent;
}

std::optional<Packing> UnitConversion(std::string_view from, std::string_view to) {
  if (Respelled(from) == Respelled(to)) return Packing{};
  const std::scoped_lock lock(Mutex());
  static std::map<std::pair<std::string, std::string>, std::optional<Packing>> known;
  constexpr size_t kMaxKnown = 1024;
  if (known.size() > kMaxKnown) known.clear();
  const auto [entry, is_new] = known.try_emplace({std::string(from), std::string(to)});
  if (is_new) {
    const Unit source = Parse(from);
    const Unit target = Parse(to);
    if (source && target) entry->second = Conversion(source, target);
  }
  return entry->second;
}

}  // namespace beacon
