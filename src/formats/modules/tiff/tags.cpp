#include "formats/modules/tiff/tags.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

#include "common/text.h"
#include "formats/metadata_reader.h"
#include "formats/modules/tiff/gdal_metadata.h"
#include "formats/modules/tiff/samples.h"

namespace beacon::tiff {
namespace {

// Also as Windows and some locales print numbers: "-1.#INF", "1.#QNAN", "0,5".
std::optional<long double> ParseNumber(std::string_view written) {
  std::string text(Trim(written));
  std::ranges::replace(text, ',', '.');
  if (text.starts_with('+')) text.erase(0, 1);
  if (const size_t mark = text.find("1.#"); mark != std::string::npos) {
    text = text.find("INF") != std::string::npos ? text.substr(0, mark) + "inf" : "nan";
  }
  long double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// A number, or the text if it is none.
Attribute ParsedTag(std::string name, const std::string& text) {
  const std::optional<long double> number = ParseNumber(text);
  if (!number) return TextTag(std::move(name), text);
  return NumberTag(std::move(name), std::array{static_cast<double>(*number)});
}

// Whether a band's item would be taken for a CF instruction to mask, unpack, decode or regrid. GDAL copies such items
// from a netCDF source, and they stay there whatever is done to the pixels.
bool HasCfMeaning(const Attribute& attribute) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"_FillValue", "missing_value", "_Unsigned", "scale_factor", "add_offset", "valid_min", "valid_max",
       "valid_range", "bounds", "climatology", "sample_dimension", "instance_dimension"});
  static constexpr auto kBeforeOrigin = std::to_array<std::string_view>({" since", " after", " from", " ref", "@"});
  if (attribute.name != "units" || attribute.texts.empty()) return std::ranges::count(kNames, attribute.name) > 0;
  const std::string units = AsciiLower(attribute.texts[0]);
  return std::ranges::any_of(kBeforeOrigin, [&](auto word) { return units.find(word) != std::string::npos; });
}

// Gives each attribute a name that is free and harmless.
void RenameClashes(std::vector<Attribute>& attributes, bool is_band) {
  std::set<std::string> names;
  std::vector<Attribute> kept;
  for (Attribute& attribute : attributes) {
    if (names.contains(attribute.name) || (is_band && HasCfMeaning(attribute))) attribute.name.insert(0, "gdal_");
    if (names.insert(attribute.name).second) kept.push_back(std::move(attribute));
  }
  attributes = std::move(kept);
}

std::vector<std::string_view> ColourNames(const Handle& handle, const Layout& layout) {
  std::vector<std::string_view> names{"gray"};
  const uint16_t kind = layout.photometric;
  if (kind == PHOTOMETRIC_PALETTE) names = {"palette"};
  if (kind == PHOTOMETRIC_RGB || kind == PHOTOMETRIC_YCBCR || kind == PHOTOMETRIC_LOGLUV)
    names = {"red", "green", "blue"};
  if (kind == PHOTOMETRIC_SEPARATED) names = {"cyan", "magenta", "yellow", "black"};
  if (kind >= PHOTOMETRIC_CIELAB && kind <= PHOTOMETRIC_ITULAB) names = {};
  names.resize(layout.bands, "undefined");
  uint16_t count = 0;
  const uint16_t* extras = nullptr;
  TIFFGetField(handle.get(), TIFFTAG_EXTRASAMPLES, &count, &extras);
  for (size_t i = 0; i < count && count <= names.size(); ++i) {
    if (extras[i] != EXTRASAMPLE_UNSPECIFIED) names[names.size() - count + i] = "alpha";
  }
  return names;
}

void AddFileTags(const Handle& handle, const Layout& layout, std::vector<Attribute>& file) {
  file.push_back(TextTag("compression", TIFFFindCODEC(layout.compression)->name));
  for (const uint32_t tag :
       {TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE, TIFFTAG_MODEL, TIFFTAG_PAGENAME, TIFFTAG_SOFTWARE,
        TIFFTAG_DATETIME, TIFFTAG_ARTIST, TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT}) {
    const std::string text = handle.Text(tag);
    if (!text.empty()) file.push_back(TextTag(TIFFFieldName(TIFFFieldWithTag(handle.get(), tag)), CleanText(text)));
  }
}

// An item with a role replaces the default of that name, if there is one.
void AddRole(const MetadataItem& item, std::vector<Attribute>& band) {
  Attribute attribute;
  if (item.role == "scale" || item.role == "offset") attribute = ParsedTag(item.role, item.value);
  if (item.role == "description") attribute = TextTag(item.role, item.value);
  if (item.role == "unittype") attribute = TextTag("units", item.value);
  if (item.role == "colorinterp") attribute = TextTag("color_interpretation", AsciiLower(item.value));
  if (attribute.name.empty()) return;
  const auto old = std::ranges::find(band, attribute.name, &Attribute::name);
  (old != band.end() ? *old : band.emplace_back()) = std::move(attribute);
}

}  // namespace

Attribute TextTag(std::string name, std::string text) {
  Attribute attribute{.name = std::move(name)};
  if (!text.empty()) attribute.texts.push_back(std::move(text));
  return attribute;
}

Attribute NumberTag(std::string name, std::span<const double> numbers) {
  return {.name = std::move(name),
          .type = ElementType::kFloat64,
          .numbers = std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes())};
}

Attribute ReadNodata(const Handle& handle, const Layout& layout) {
  const std::string text = CleanText(handle.Text(TIFFTAG_GDAL_NODATA));
  Attribute nodata{.name = "nodata", .type = layout.type};
  if (Trim(text).empty()) return nodata;
  if (std::optional<long double> number = ParseNumber(text)) {
    if (layout.type == ElementType::kFloat32) number = RoundToFloatBits(static_cast<double>(*number), layout.bits);
    VisitNumber(layout.type, [&]<typename T>(T value) {
      const bool is_in_range = *number >= std::numeric_limits<T>::lowest() && *number <= std::numeric_limits<T>::max();
      if (std::is_integral_v<T> ? is_in_range && *number == std::floor(*number)
                                : is_in_range || !std::isfinite(*number)) {
        value = static_cast<T>(*number);
        nodata.numbers.assign(reinterpret_cast<const char*>(&value), sizeof(value));
      }
    });
  }
  return nodata.numbers.empty() ? ParsedTag(nodata.name, text) : nodata;
}

void AddTags(const Handle& handle, const Layout& layout, std::vector<Attribute>& file, std::span<Variable> bands) {
  AddFileTags(handle, layout, file);
  const std::vector<std::string_view> colours = ColourNames(handle, layout);
  for (size_t i = 0; i < bands.size(); ++i) {
    bands[i].attributes.push_back(NumberTag("scale", std::array{1.0}));
    bands[i].attributes.push_back(NumberTag("offset", std::array{0.0}));
    bands[i].attributes.push_back(TextTag("color_interpretation", std::string(colours[i])));
  }
  std::vector<MetadataItem> items = ParseGdalMetadata(handle.Text(TIFFTAG_GDAL_METADATA));
  if (items.empty()) return;
  std::erase_if(items, [&](const MetadataItem& item) { return item.name.empty() || item.band >= bands.size(); });
  for (const MetadataItem& item : items) {
    if (item.band) AddRole(item, bands[*item.band].attributes);
  }
  for (const MetadataItem& item : items) {
    // These domains are about how the file was written, or hold whole documents.
    if (!item.role.empty() || item.domain == "IMAGE_STRUCTURE" || item.domain.starts_with("xml:")) continue;
    const std::string name = item.domain.empty() ? item.name : item.domain + ":" + item.name;
    (item.band ? bands[*item.band].attributes : file).push_back(TextTag(name, item.value));
  }
  RenameClashes(file, /*is_band=*/false);
  for (Variable& band : bands) RenameClashes(band.attributes, /*is_band=*/true);
}

}  // namespace beacon::tiff
