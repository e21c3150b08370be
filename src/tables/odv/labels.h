#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tables/odv/header.h"

namespace beacon {

// What a line `//<MetaVariable>` or `//<DataVariable>` says.
struct OdvDeclaration {
  bool is_of_station = false;
  std::map<std::string, std::string, std::less<>> fields;
};

using OdvDeclarations = std::map<std::string, OdvDeclaration, std::less<>>;  // By label.

// Adds the declaration in `comment`, if it is one.
void ReadOdvDeclaration(std::string_view comment, OdvDeclarations& declarations);

// Whether the label is one of those that every ODV file has some of.
bool IsStandardOdvLabel(std::string_view label);

// A column whose kind neither its label nor a declaration gives is left as kEmpty.
std::vector<OdvColumn> ColumnsOfLabels(std::span<const std::string> labels, const OdvDeclarations& declarations);

}  // namespace beacon
