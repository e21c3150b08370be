#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// DuckDB takes `T` and `t` for one name. A marked name ends in one mark for each ASCII letter, giving its case, so
// that DuckDB can tell the two apart. The marks are Unicode noncharacters, which text does not contain.
namespace beacon {

inline constexpr std::string_view kLowerMark = "\uFDD0";
inline constexpr std::string_view kUpperMark = "\uFDD1";

bool HasMarks(std::string_view text);

// `name` with its marks, whether or not it had them.
std::string Marked(std::string_view name);

std::string WithoutMarks(std::string_view text);

// Also drops the quotes that DuckDB puts around a name only for its marks, as in the column name `avg("t")`.
std::string WithoutMarksOrTheirQuotes(std::string_view text);

// What all spellings of `name` have in common: its lower case, without marks.
std::string FamilyOf(std::string_view name);

// `names`, with exactly those marked that differ from another only in case.
std::vector<std::string> MarkCollisions(std::span<const std::string> names);

}  // namespace beacon
