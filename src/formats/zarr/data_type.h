#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "array/codecs/number_filters.h"
#include "array/element_type.h"
#include "formats/zarr/json.h"

namespace beacon::zarr {

// One value within a stored record.
struct Member {
  enum class Kind : uint8_t { kNumber, kBool, kDatetime, kTimedelta, kBytes, kUtf32, kVariableText, kUnsupported };

  std::vector<std::string> path;  // Empty if the record is just this value.
  Kind kind = Kind::kNumber;
  size_t offset = 0;
  size_t size = 0;      // Variable text is a std::string_view once the codecs are undone.
  NumberFormat number;  // Of the value, or of one character.
  std::string unit;     // Of a time: "seconds", "10 days"; empty if it has none.
  std::string problem;  // If unsupported.

  bool is_text() const { return kind == Kind::kBytes || kind == Kind::kUtf32 || kind == Kind::kVariableText; }
  bool is_time() const { return kind == Kind::kDatetime || kind == Kind::kTimedelta; }
  ElementType element_type() const;
};

// A complex number has the members r and i.
struct DataType {
  std::vector<Member> members;
  size_t size = 0;

  bool is_variable_text() const { return members[0].kind == Member::Kind::kVariableText; }
};

// Takes the spellings of both versions. Throws if the type is unknown.
DataType ParseDataType(const Json& type);

// The same, for a type that must be one number.
NumberFormat ParseNumberFormat(const Json& type);

}  // namespace beacon::zarr
