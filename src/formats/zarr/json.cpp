#include "formats/zarr/json.h"

#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <ranges>

#include "common/error.h"
#include "common/text.h"

namespace beacon::zarr {
namespace {

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxValues = 4'000'000;

// JSON that the library takes: Python's literals are spelt null, and `nulls` says what each null stands for.
struct StrictText {
  std::string text;
  std::vector<Json> nulls;
};

StrictText MakeStrict(std::string_view text) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static const auto literals = std::to_array<std::pair<std::string_view, Json>>(
      {{"null", {}}, {"NaN", {std::nan("")}}, {"Infinity", {kInfinity}}, {"-Infinity", {-kInfinity}}});
  StrictText strict;
  size_t copied = 0;
  for (size_t at = 0; at < text.size() && strict.nulls.size() <= kMaxValues; ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
      continue;
    }
    for (const auto& [literal, meaning] : literals) {
      if (text[at] != literal[0] || !text.substr(at).starts_with(literal)) continue;
      strict.text.append(text.substr(copied, at - copied)).append("null");
      strict.nulls.push_back(meaning);
      copied = at + literal.size();
      at = copied - 1;
      break;
    }
  }
  strict.text.append(text.substr(copied));
  return strict;
}

class Builder final : public nlohmann::json::json_sax_t {
 public:
  Builder(std::vector<Json> nulls, Json& root) : nulls_(std::move(nulls)), root_(root) {}

  bool null() override { return Add(next_null_ < nulls_.size() ? std::move(nulls_[next_null_++]) : Json()); }
  bool boolean(bool value) override { return Add({value}); }
  bool number_integer(int64_t value) override { return Add({value}); }
  bool number_unsigned(uint64_t value) override {
    return Add(std::in_range<int64_t>(value) ? Json{static_cast<int64_t>(value)} : Json{value});
  }
  bool number_float(double value, const std::string& /*text*/) override { return Add({value}); }
  bool string(std::string& value) override { return Add({value}); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Start({Json::Members()}); }
  bool start_array(size_t /*size*/) override { return Start({Json::List()}); }
  bool end_object() override { return End(); }
  bool end_array() override { return End(); }
  bool key(std::string& name) override {
    std::get<Json::Members>(open_.back().value).push_back({.name = name});
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*e*/) override {
    throw Error("it is not valid JSON near byte {}", position);
  }

 private:
  bool Start(Json container) {
    if (open_.size() == kMaxDepth) throw Error("its JSON is nested deeper than the limit of {}", kMaxDepth);
    open_.push_back(std::move(container));
    return true;
  }

  bool End() {
    Json container = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(container));
  }

  bool Add(Json value) {
    if (++values_ > kMaxValues) throw Error("its JSON has more than the limit of {} values", kMaxValues);
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* list = std::get_if<Json::List>(&open_.back().value)) {
      list->push_back(std::move(value));
    } else {
      std::get<Json::Members>(open_.back().value).back().json = std::move(value);
    }
    return true;
  }

  std::vector<Json> nulls_;
  Json& root_;
  std::vector<Json> open_;
  size_t next_null_ = 0;
  size_t values_ = 0;
};

template <typename T>
const T& Expect(const Json& json, std::string_view kind) {
  if (!json.Is<T>()) throw Error("found {} where {} is needed", json.Excerpt(), kind);
  return std::get<T>(json.value);
}

void Append(std::monostate /*null*/, std::string& out) { out += "null"; }
void Append(std::integral auto value, std::string& out) { out += nlohmann::json(value).dump(); }
void Append(const std::string& text, std::string& out) { out += nlohmann::json(text).dump(); }
void Append(const Json& json, std::string& out);

void Append(double number, std::string& out) {
  if (std::isinf(number)) {
    out += number < 0 ? "-Infinity" : "Infinity";
  } else {
    out += std::isnan(number) ? "NaN" : nlohmann::json(number).dump();
  }
}

void Append(const JsonMember& member, std::string& out) {
  Append(member.name, out);
  out += ':';
  Append(member.json, out);
}

template <typename Item>
void Append(const std::vector<Item>& items, std::string& out) {
  const std::string_view brackets = std::is_same_v<Item, Json> ? "[]" : "{}";
  out += brackets[0];
  for (const Item& item : items) {
    if (&item != items.data()) out += ',';
    Append(item, out);
  }
  out += brackets[1];
}

void Append(const Json& json, std::string& out) {
  std::visit([&](const auto& value) { Append(value, out); }, json.value);
}

}  // namespace

Json Json::Parse(std::string_view text) {
  StrictText strict = MakeStrict(text);
  Json root;
  Builder builder(std::move(strict.nulls), root);
  nlohmann::json::sax_parse(strict.text, &builder);
  return root;
}

Json Json::ParseMessagePack(std::string_view bytes) {
  Json root;
  Builder builder({}, root);
  nlohmann::json::sax_parse(bytes, &builder, nlohmann::json::input_format_t::msgpack);
  return root;
}

const Json& Json::operator[](std::string_view name) const {
  static const Json absent;
  if (!Is<Members>()) return absent;
  for (const auto& [key, member] : std::views::reverse(Entries())) {
    if (key == name) return member;
  }
  return absent;
}

const Json& Json::Required(std::string_view name) const {
  const Json& member = (*this)[name];
  if (member.is_null()) throw Error("the field '{}' is missing", name);
  return member;
}

const std::string& Json::Text() const { return Expect<std::string>(*this, "text"); }

double Json::Number() const {
  if (Is<int64_t>()) return static_cast<double>(std::get<int64_t>(value));
  return Is<uint64_t>() ? static_cast<double>(std::get<uint64_t>(value)) : Expect<double>(*this, "a number");
}

uint64_t Json::Count() const {
  if (Is<int64_t>() && std::get<int64_t>(value) >= 0) return std::get<int64_t>(value);
  return Expect<uint64_t>(*this, "a whole number from 0");
}

std::vector<uint64_t> Json::Counts() const {
  std::vector<uint64_t> counts;
  for (const Json& item : Items()) counts.push_back(item.Count());
  return counts;
}

const Json::List& Json::Items() const {
  static const List none;
  return is_null() ? none : Expect<List>(*this, "a list");
}

const Json::Members& Json::Entries() const {
  static const Members none;
  return is_null() ? none : Expect<Members>(*this, "an object");
}

std::string Json::Dump() const {
  std::string text;
  Append(*this, text);
  return text;
}

std::string Json::Excerpt() const {
  constexpr size_t kLength = 80;
  const std::string text = Dump();
  return text.size() <= kLength ? text : ToValidUtf8(text.substr(0, kLength)) + "...";
}

}  // namespace beacon::zarr
