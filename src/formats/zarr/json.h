#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace beacon::zarr {

struct JsonMember;

// A JSON value. The accessors throw if it is of another kind.
struct Json {
  using List = std::vector<Json>;
  using Members = std::vector<JsonMember>;  // In the order of the text.

  // Also takes the NaN, Infinity and -Infinity that Python writes. Throws past 64 levels or 4 million values.
  static Json Parse(std::string_view text);
  static Json ParseMessagePack(std::string_view bytes);

  // An integer is a uint64_t only if no int64_t holds it.
  std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, List, Members> value;

  template <typename T>
  bool Is() const {
    return std::holds_alternative<T>(value);
  }
  bool is_null() const { return Is<std::monostate>(); }
  bool is_integer() const { return Is<int64_t>() || Is<uint64_t>(); }
  bool is_number() const { return is_integer() || Is<double>(); }

  // Null if there is no such member, or this is no object.
  const Json& operator[](std::string_view name) const;
  // Throws if the member is absent or null.
  const Json& Required(std::string_view name) const;

  const std::string& Text() const;
  std::string_view TextOr(std::string_view if_null) const { return is_null() ? if_null : Text(); }
  double Number() const;
  uint64_t Count() const;
  std::vector<uint64_t> Counts() const;
  // Null has no items and no members.
  const List& Items() const;
  const Members& Entries() const;

  std::string Dump() const;
  // The start of Dump, for messages.
  std::string Excerpt() const;
};

struct JsonMember {
  std::string name;
  Json json;
};

}  // namespace beacon::zarr
