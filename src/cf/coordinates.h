#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "array/read_context.h"
#include "array/selection.h"
#include "cf/table.h"

// The variables that say where and when a table's cells are.
namespace beacon {

enum class Role : uint8_t { kLongitude, kLatitude, kTime };

// The role that a name alone suggests, in any letter case.
std::optional<Role> RoleOfName(std::string_view name);

// The variable on the grid that has the role: by its standard name or its units, or else by its name.
std::optional<size_t> FindRole(const Table& table, Role role);

// The variable that holds the cell bounds of another.
std::optional<size_t> BoundsOf(const Table& table, size_t variable);

// The values as doubles, in stored order, with NaN for those that are missing. Times are microseconds since 1970.
// Errors name the field.
std::vector<double> ReadNumbers(const Field& field, const Selection& selection, ReadContext& context);
std::vector<double> ReadNumbers(const Field& field, ReadContext& context);

// The same of `count` stored elements.
void DecodeDoubles(const Encoding& encoding, const uint8_t* stored, size_t count, double* out);

// For a time: the seconds that have passed in its own calendar since 1970.
std::vector<double> ReadElapsedSeconds(Field field, ReadContext& context);

// Changes each longitude by whole turns, so that it is less than half a turn from the one before.
void Unwrap(std::vector<double>& longitudes);

// Whether each value is above the one before, or each below.
bool IsMonotonic(const std::vector<double>& values);

}  // namespace beacon
