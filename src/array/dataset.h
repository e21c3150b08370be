#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/array.h"
#include "array/element_type.h"
#include "storage/store.h"

// What a format makes of a file: names, types, shapes and a way to read the values, but no meaning.
namespace beacon {

struct Attribute {
  std::string name;
  ElementType type = ElementType::kText;  // Never kChar: netCDF text is one kText value.
  std::string numbers;                    // The elements' bytes, unless the type is kText.
  std::vector<std::string> texts;

  size_t count() const { return type == ElementType::kText ? texts.size() : numbers.size() / ElementSize(type); }

  // Element `index` of a numeric attribute, converted as by static_cast.
  template <typename T>
  T Number(size_t index) const {
    return VisitNumber(type, [&](auto value) {
      std::memcpy(&value, numbers.data() + (index * sizeof(value)), sizeof(value));
      return static_cast<T>(value);
    });
  }
};

const Attribute* FindAttribute(const std::vector<Attribute>& attributes, std::string_view name);

struct Dimension {
  std::string name;  // With the path of the group that defines it: "time", "group/time".
  uint64_t size = 0;
};

struct Variable {
  std::string name;  // With its group's path, and its member's for a compound: "group/dataset/member".
  ElementType type = ElementType::kFloat64;
  // One name for each axis of the array, "" where the file gives none. A named axis has its Dimension's size.
  std::vector<std::string> dimensions;
  std::vector<Attribute> attributes;
  // A value that the format itself, and not an attribute, declares missing.
  std::optional<Attribute> missing_marker;
  // In a format with NULLs of its own, which the array holds as that marker: the type of the other values.
  std::optional<ElementType> nullable_type;
  std::shared_ptr<const Array> array;
  // If the type itself is a time: CF units for it, in the proleptic Gregorian calendar.
  std::string time_units;
  // How many of the last axes lie within one element of what is stored, as those of an array member of a compound do.
  size_t element_rank = 0;
  // Computed when a query names it. It is left out of `*`, and has no say in the choice of the grid.
  bool is_derived = false;
};

struct Group {
  std::string path;  // "" for the root, else "a/b".
  std::vector<Attribute> attributes;
};

// Something in the file that cannot become a column. Using it is an error that gives the reason.
struct Omission {
  std::string name;
  std::string reason;
};

struct Dataset {
  std::vector<Dimension> dimensions;
  std::vector<Variable> variables;
  std::vector<Group> groups;
  std::vector<Omission> omissions;
  // Written through the netCDF model, so unwritten cells hold netCDF's default fill values.
  bool is_netcdf = false;
  // The root group's attributes can also be named without their dot; and variables without their groups, where that
  // is unambiguous.
  bool has_bare_attributes = false;
  bool has_bare_variables = false;
  // The files that the arrays keep hold of; the scan releases them when it is not reading.
  std::vector<std::shared_ptr<const File>> files;
};

// netCDF's default fill value for a numeric type, as the bytes of one element.
std::string DefaultFill(ElementType type);

}  // namespace beacon
