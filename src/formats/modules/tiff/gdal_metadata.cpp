#include "formats/modules/tiff/gdal_metadata.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "common/error.h"
#include "common/text.h"
#include "formats/metadata_reader.h"

namespace beacon::tiff {
namespace {

std::string Unescape(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, char>, 5> kEntities{
      {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}}};
  std::string plain;
  while (!text.empty()) {
    const auto* entity =
        std::ranges::find_if(kEntities, [&](const auto& each) { return text.starts_with(each.first); });
    const bool is_entity = entity != kEntities.end();
    plain += is_entity ? entity->second : text.front();
    text.remove_prefix(is_entity ? entity->first.size() : 1);
  }
  return plain;
}

// The text before `end`, which is taken too.
std::string_view TakeUntil(std::string_view& xml, std::string_view end) {
  const size_t at = xml.find(end);
  if (at == std::string_view::npos) throw Error("the GDAL_METADATA tag is damaged: an item has no end");
  const std::string_view taken = xml.substr(0, at);
  xml.remove_prefix(at + end.size());
  return taken;
}

MetadataItem TakeItem(std::string_view& xml) {
  MetadataItem item;
  for (xml = Trim(xml); !xml.starts_with('>') && !xml.starts_with("/>"); xml = Trim(xml)) {
    const std::string_view key = Trim(TakeUntil(xml, "="));
    const std::string_view quote = Trim(xml).starts_with('\'') ? "'" : "\"";
    TakeUntil(xml, quote);
    const std::string value = CleanText(Unescape(TakeUntil(xml, quote)));
    if (key == "name") item.name = value;
    if (key == "role") item.role = AsciiLower(value);
    if (key == "domain") item.domain = value;
    if (key == "sample") std::from_chars(value.data(), value.data() + value.size(), item.band.emplace(SIZE_MAX));
  }
  // GDAL escapes a value twice.
  if (TakeUntil(xml, ">").empty()) item.value = CleanText(Unescape(Unescape(TakeUntil(xml, "</Item>"))));
  return item;
}

}  // namespace

std::vector<MetadataItem> ParseGdalMetadata(std::string_view xml) {
  constexpr std::string_view kStart = "<Item ";
  std::vector<MetadataItem> items;
  while (xml.find(kStart) != std::string_view::npos) {
    TakeUntil(xml, kStart);
    items.push_back(TakeItem(xml));
  }
  return items;
}

}  // namespace beacon::tiff
