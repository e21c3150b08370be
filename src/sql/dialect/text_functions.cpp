#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <map>

#include "duckdb/common/re2_regex.hpp"
#include "duckdb/common/vector_operations/ternary_executor.hpp"
#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "re2/re2.h"
#include "sql/dialect/dialect.h"

namespace beacon {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::LogicalType;
using duckdb::ScalarFunction;
using duckdb::string_t;
using duckdb::Value;
using duckdb::Vector;

// Capitalises each run of letters and digits.
void InitCap(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::UnaryExecutor::Execute<string_t, string_t>(arguments.data[0], result, arguments.size(), [&](string_t value) {
    const icu::UnicodeString text = icu::UnicodeString::fromUTF8(value.GetString());
    icu::UnicodeString capitalised;
    bool in_word = false;
    for (int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
      const UChar32 character = text.char32At(i);
      capitalised += in_word ? u_tolower(character) : u_toupper(character);
      in_word = u_isalnum(character) != 0;
    }
    std::string utf8;
    return duckdb::StringVector::AddString(result, capitalised.toUTF8String(utf8));
  });
}

// What comes before the `count`th delimiter, or for a negative count, after that delimiter from the end.
std::string_view UpToDelimiter(std::string_view text, std::string_view delimiter, int64_t count) {
  if (delimiter.empty() || count == 0) return {};
  size_t edge = count > 0 ? 0 : text.size();
  for (int64_t found = 0; found != count; found += count > 0 ? 1 : -1) {
    const size_t position = count > 0 ? text.find(delimiter, edge) : text.substr(0, edge).rfind(delimiter);
    if (position == std::string_view::npos) return text;
    edge = count > 0 ? position + delimiter.size() : position;
  }
  return count > 0 ? text.substr(0, edge - delimiter.size()) : text.substr(edge + delimiter.size());
}

void SubstrIndex(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::TernaryExecutor::Execute<string_t, string_t, int64_t, string_t>(
      arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
      [&](string_t text, string_t delimiter, int64_t count) {
        return duckdb::StringVector::AddString(
            result, std::string(UpToDelimiter(text.GetString(), delimiter.GetString(), count)));
      });
}

// The groups of the first match, or the match itself if the pattern has none.
Value Groups(const duckdb_re2::Regex& pattern, std::span<const Value> arguments) {
  duckdb_re2::Match match;
  if (!duckdb_re2::RegexSearch(duckdb::StringValue::Get(arguments[0]), match, pattern))
    return Value(LogicalType::LIST(LogicalType::VARCHAR));
  duckdb::vector<Value> groups;
  for (size_t i = match.groups.size() > 1 ? 1 : 0; i < match.groups.size(); ++i) groups.emplace_back(match.str(i));
  return Value::LIST(LogicalType::VARCHAR, std::move(groups));
}

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

// Of (text, pattern, start, n, group): where that group of the nth match from `start` begins, in characters from 1.
Value Position(const duckdb_re2::Regex& pattern, std::span<const Value> arguments) {
  const std::string_view text = duckdb::StringValue::Get(arguments[0]);
  size_t start = 0;
  for (auto skipped = arguments[2].GetValue<int64_t>(); start < text.size(); ++start) {
    if (StartsCharacter(text[start]) && --skipped <= 0) break;
  }
  const auto matches = duckdb_re2::RegexFindAll(std::string(text.substr(start)), pattern);
  const size_t match = static_cast<size_t>(arguments[3].GetValue<int64_t>()) - 1;
  const auto group = static_cast<size_t>(arguments[4].GetValue<int64_t>());
  if (match >= matches.size() || group >= matches[match].groups.size()) return Value::BIGINT(0);
  const duckdb_re2::GroupMatch& found = matches[match].groups[group];
  if (group > 0 && found.text.empty()) return Value::BIGINT(0);
  return Value::BIGINT(1 + std::ranges::count_if(text.substr(0, start + found.position), StartsCharacter));
}

// A function whose second argument is a regular expression.
template <Value (*kEvaluate)(const duckdb_re2::Regex&, std::span<const Value>)>
void WithPattern(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  std::map<std::string, duckdb_re2::Regex> patterns;
  std::vector<Value> values(arguments.ColumnCount());
  for (size_t row = 0; row < arguments.size(); ++row) {
    for (size_t column = 0; column < values.size(); ++column) values[column] = arguments.GetValue(column, row);
    if (std::ranges::any_of(values, &Value::IsNull)) {
      result.SetValue(row, Value());
      continue;
    }
    const std::string& source = duckdb::StringValue::Get(values[1]);
    const duckdb_re2::Regex& pattern = patterns.try_emplace(source, source).first->second;
    if (!pattern.GetRegex().ok())
      throw duckdb::InvalidInputException("bad regular expression: %s", pattern.GetRegex().error());
    result.SetValue(row, kEvaluate(pattern, values));
  }
  if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

}  // namespace

void RegisterTextFunctions(duckdb::ExtensionLoader& loader) {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType number = LogicalType::BIGINT;
  loader.RegisterFunction(ScalarFunction("initcap", {text}, text, InitCap));
  loader.RegisterFunction(ScalarFunction("substr_index", {text, text, number}, text, SubstrIndex));
  for (ScalarFunction function :
       {ScalarFunction("regexp_groups", {text, text}, LogicalType::LIST(text), WithPattern<Groups>),
        ScalarFunction("regexp_position", {text, text, number, number, number}, number, WithPattern<Position>)}) {
    function.SetFallible();
    loader.RegisterFunction(std::move(function));
  }
}

}  // namespace beacon
