#include "lake/json.h"

#include <charconv>

#include "common/error.h"
#include "yyjson.hpp"

namespace beacon::lake {

namespace yy = duckdb_yyjson;

Json::operator bool() const { return value_ != nullptr && !yy::yyjson_is_null(value_); }
bool Json::is_text() const { return yy::yyjson_is_str(value_); }
bool Json::is_object() const { return yy::yyjson_is_obj(value_); }

Json Json::operator[](std::string_view name) const {
  if (*this && !is_object()) throw Error("expected a JSON object with '{}'", name);
  return Json(yy::yyjson_obj_getn(value_, name.data(), name.size()));
}

Json Json::Need(std::string_view name) const {
  const Json member = (*this)[name];
  if (!member) throw Error("'{}' is missing", name);
  return member;
}

std::vector<Json> Json::Items() const {
  if (*this && !yy::yyjson_is_arr(value_)) throw Error("expected a JSON list");
  std::vector<Json> items;
  yy::yyjson_arr_iter rest = yy::yyjson_arr_iter_with(value_);
  while (yy::yyjson_val* item = yy::yyjson_arr_iter_next(&rest)) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::Members() const {
  if (*this && !is_object()) throw Error("expected a JSON object");
  std::vector<std::pair<std::string_view, Json>> members;
  yy::yyjson_obj_iter rest = yy::yyjson_obj_iter_with(value_);
  while (yy::yyjson_val* key = yy::yyjson_obj_iter_next(&rest))
    members.emplace_back(Json(key).Text(), Json(yy::yyjson_obj_iter_get_val(key)));
  return members;
}

std::string_view Json::Text() const {
  if (yy::yyjson_is_bool(value_)) return yy::yyjson_get_bool(value_) ? "true" : "false";
  if (!is_text() && !yy::yyjson_is_raw(value_)) throw Error("expected a JSON string or number");
  return {is_text() ? yy::yyjson_get_str(value_) : yy::yyjson_get_raw(value_), yy::yyjson_get_len(value_)};
}

int64_t Json::Integer() const { return ParseInteger(Text()); }

JsonText::JsonText(std::string_view text) {
  yy::yyjson_read_err error{};
  document_.reset(
      yy::yyjson_read_opts(const_cast<char*>(text.data()), text.size(),
                           yy::YYJSON_READ_NUMBER_AS_RAW | yy::YYJSON_READ_ALLOW_INF_AND_NAN, nullptr, &error),
      [](auto* document) { yy::yyjson_doc_free(document); });
  if (!document_) throw Error("it is not valid JSON: {} at byte {}", error.msg, error.pos);
}

Json JsonText::root() const { return Json(yy::yyjson_doc_get_root(document_.get())); }

std::string JsonQuoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ';
    quoted += is_plain ? std::string(1, c) : std::format("\\u{:04x}", static_cast<int>(c));
  }
  return quoted + '"';
}

int64_t ParseInteger(std::string_view text) {
  int64_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size())
    throw Error("'{}' is not a 64-bit integer", text.substr(0, 100));
  return number;
}

}  // namespace beacon::lake
