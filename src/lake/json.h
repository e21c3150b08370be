#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace duckdb_yyjson {
struct yyjson_doc;  // NOLINT(readability-identifier-naming)
struct yyjson_val;  // NOLINT(readability-identifier-naming)
}  // namespace duckdb_yyjson

namespace beacon::lake {

// A value in a JsonText, which must outlive it. What is absent is null; a value of the wrong kind throws.
class Json {
 public:
  explicit Json(duckdb_yyjson::yyjson_val* value = nullptr) : value_(value) {}

  // False for null.
  explicit operator bool() const;
  bool is_text() const;
  bool is_object() const;

  Json operator[](std::string_view name) const;
  Json Need(std::string_view name) const;
  std::vector<Json> Items() const;
  std::vector<std::pair<std::string_view, Json>> Members() const;

  // A number or a boolean as it is spelled, so that none goes through a double.
  std::string_view Text() const;
  std::string TextOr(std::string_view if_null) const { return std::string(*this ? Text() : if_null); }
  int64_t Integer() const;
  int64_t IntegerOr(int64_t if_null) const { return *this ? Integer() : if_null; }

 private:
  duckdb_yyjson::yyjson_val* value_;
};

class JsonText {
 public:
  explicit JsonText(std::string_view text);

  Json root() const;

 private:
  std::shared_ptr<duckdb_yyjson::yyjson_doc> document_;
};

// As a JSON string.
std::string JsonQuoted(std::string_view text);

// Throws unless all of `text` is one.
int64_t ParseInteger(std::string_view text);

}  // namespace beacon::lake
