#include "scan/partitions.h"

#include <algorithm>
#include <charconv>
#include <format>

#include "common/text.h"

namespace beacon {
namespace {

std::string_view FolderPart(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    const bool is_escape =
        text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    i += is_escape ? 2 : 0;
  }
  return IsAscii(decoded) ? decoded : ToValidUtf8(decoded);
}

// Calls visit(key, value) for each such folder, outermost first. The value is empty for NULL.
template <typename Visitor>
void ForEachPartition(std::string_view folder, Visitor visit) {
  for (const std::string_view name : Split(folder, "/")) {
    const size_t equals = name.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    const std::string_view value = name.substr(equals + 1);
    const bool is_null = value.empty() || value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
    visit(PercentDecoded(name.substr(0, equals)), is_null ? std::string() : PercentDecoded(value));
  }
}

std::optional<int64_t> AsInteger(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

bool PartitionFinder::Add(std::string_view path) {
  const std::string_view folder = FolderPart(path);
  if (folder == last_folder_) return last_has_any_;
  last_folder_ = folder;
  last_has_any_ = false;
  ForEachPartition(folder, [&](const std::string& name, const std::string& value) {
    auto key = std::ranges::find(keys_, name, &Key::name);
    if (key == keys_.end()) key = keys_.insert(key, {name});
    key->is_integer &= value.empty() || AsInteger(value).has_value();
    last_has_any_ = true;
  });
  return last_has_any_;
}

void PartitionFinder::AddColumnsTo(std::vector<Column>& columns) const {
  for (const auto& [name, type] : declared_) {
    const auto key = std::ranges::find(keys_, name, &Key::name);
    if (key == keys_.end()) throw Error("no folder has a name like {}=value", name);
    if (type != ValueType::kText && !key->is_integer)
      throw Error("not all folders named {}=value have an integer", name);
  }
  for (Key key : keys_) {
    if (declared_.contains(key.name)) key.is_integer = declared_.at(key.name) != ValueType::kText;
    const auto taken = std::ranges::find(columns, key.name, &Column::name);
    if (taken != columns.end()) {
      taken->notices.push_back(
          std::format("'{}' is read from the files, not from the names of their folders", key.name));
      continue;
    }
    columns.insert(
        std::ranges::find(columns, true, &Column::is_hidden),
        {.name = key.name, .type = {key.is_integer ? ValueType::kInt64 : ValueType::kText}, .origin = Origin::kFolder});
  }
}

Attribute PathValue(const Column& column, std::string_view path) {
  if (column.origin == Origin::kPath) return {.texts = {std::string(path)}};
  Attribute attribute;
  ForEachPartition(FolderPart(path), [&](const std::string& name, std::string value) {
    if (name != column.name) return;
    if (value.empty()) {
      attribute = {};
    } else if (column.type.value == ValueType::kText) {
      attribute = {.texts = {std::move(value)}};
    } else {
      const int64_t number = AsInteger(value).value_or(0);
      attribute = {.type = ElementType::kInt64, .numbers = {reinterpret_cast<const char*>(&number), sizeof(number)}};
    }
  });
  return attribute;
}

}  // namespace beacon
