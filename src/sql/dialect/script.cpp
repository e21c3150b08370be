#include "sql/dialect/script.h"

#include <algorithm>
#include <array>
#include <span>

#include "common/error.h"
#include "common/text.h"
#include "duckdb/parser/parser.hpp"
#include "sql/names/case_marks.h"

namespace beacon {
namespace {

// DuckDB reserves DEFAULT, but it is the name of the original's default table.
bool IsDefaultTable(std::span<const Token> tokens, size_t i) {
  if (tokens[i].word != "default" || i == 0) return false;
  if (i + 1 < tokens.size() && tokens[i + 1].word == ".") return true;
  if (tokens[i - 1].word == "from") return i < 2 || tokens[i - 2].word != "distinct";
  if (tokens[i - 1].word == "," && tokens[0].word != "insert") {
    int depth = 0;
    for (size_t before = i; before-- > 0 && depth >= 0;) {
      depth += static_cast<int>(tokens[before].word == ")") - static_cast<int>(tokens[before].word == "(");
      if (depth == 0 && tokens[before].IsOneOf({"from", "select", "set", "values"}))
        return tokens[before].word == "from";
    }
    return false;
  }
  return tokens[i - 1].IsOneOf(
      {"join", "table", "view", "into", "update", "exists", "describe", "summarize", "copy", "truncate"});
}

// Whether `tokens[i]` opens the columns of EXCLUDE or CREATE TABLE.
bool OpensColumnList(std::span<const Token> tokens, size_t i) {
  if (tokens[i].word != "(" || i < 2) return false;
  if (tokens[i - 1].word == "exclude") return true;
  return tokens[0].word == "create" && tokens[i - 2].IsOneOf({"table", "exists"});
}

// The parser refuses `T` and `t` in one such list as a repeated name, before any binding could tell them apart.
// Returns the index of the last token that it has dealt with.
size_t MarkColumnList(std::span<const Token> tokens, size_t open, StatementText& text) {
  std::vector<size_t> positions;
  std::vector<std::string> names;
  size_t i = open + 1;
  for (int depth = 0; i + 1 < tokens.size() && depth >= 0; ++i) {
    if (depth == 0 && tokens[i - 1].IsOneOf({"(", ",", "."}) && tokens[i + 1].word != "." &&
        !tokens[i].IsOneOf({"check", "constraint", "foreign", "unique"})) {
      positions.push_back(tokens[i].end);
      names.push_back(tokens[i].name);
    }
    depth += static_cast<int>(tokens[i].word == "(") - static_cast<int>(tokens[i].word == ")");
  }
  const std::vector<std::string> marked = MarkCollisions(names);
  for (size_t n = 0; n < names.size(); ++n) {
    if (marked[n].size() > names[n].size()) text.Insert(positions[n], marked[n].substr(names[n].size()));
  }
  return i - 1;
}

// DuckDB takes WITHIN GROUP only after its own functions, so the exact percentile_cont stands in.
bool IsOrderedApproximatePercentile(std::span<const Token> tokens, size_t i) {
  if (tokens[i].word != "approx_percentile_cont") return false;
  const auto close = std::ranges::find(tokens.subspan(i), ")", &Token::word);
  return tokens.end() - close > 1 && close[1].word == "within";
}

// ANALYZE FILES ['prefix'] [FORCE] is a call of analyze_files. False for any other statement.
bool AdaptAnalyzeFiles(std::span<const Token> tokens, size_t end, StatementText& text) {
  if (tokens.size() < 2 || tokens[0].word != "analyze" || tokens[1].word != "files") return false;
  const bool has_prefix = tokens.size() > 2 && tokens[2].word == "'";
  const bool has_force = tokens.back().word == "force";
  if (tokens.size() != size_t{2} + (has_prefix ? 1 : 0) + (has_force ? 1 : 0))
    throw Error("expected ANALYZE FILES ['prefix'] [FORCE]");
  text.Insert(tokens[0].start, "FROM /*");
  text.Insert(tokens[0].end, "*/");
  text.Insert(tokens[1].start, "analyze_");
  text.Insert(tokens[1].end, "(");
  if (has_force) {
    if (has_prefix) text.Insert(tokens.back().start, ", ");
    text.Insert(tokens.back().end, " => true");
  }
  text.Insert(end, "\n)");
  return true;
}

StatementText Adapt(const std::shared_ptr<const std::string>& script, std::span<const Token> tokens, size_t end) {
  StatementText text(script, tokens.front().start, end, {tokens.begin(), tokens.end()});
  if (AdaptAnalyzeFiles(tokens, end, text)) return text;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (IsDefaultTable(tokens, i)) {
      text.Insert(tokens[i].start, "\"");
      text.Insert(tokens[i].end, "\"");
    } else if (OpensColumnList(tokens, i)) {
      i = MarkColumnList(tokens, i, text);
    } else if (i > 1 && tokens[i].word == "from" && tokens[i - 1].word == "select" && tokens[i - 2].word == "(") {
      text.Insert(tokens[i].start, "1 ");  // The original counts the rows of a subquery without columns.
    } else if (IsOrderedApproximatePercentile(tokens, i)) {
      text.Insert(tokens[i].start, " /*");
      text.Insert(tokens[i].start + std::string_view("approx_").size(), "*/");
    }
  }
  return text;
}

}  // namespace

void StatementText::Insert(size_t script_position, std::string_view text) {
  const size_t position = script_position - start_ + inserted_;
  sql_.insert(position, text);
  insertions_.push_back({.sql_position = position, .size = text.size()});
  inserted_ += text.size();
}

std::string StatementText::Original() const {
  return std::string(Trim(std::string_view(*script_).substr(start_, end_ - start_)));
}

size_t StatementText::SqlPosition(size_t script_position) const {
  size_t position = script_position - start_;
  for (const Insertion& insertion : insertions_) position += insertion.sql_position <= position ? insertion.size : 0;
  return position;
}

void StatementText::Overwrite(size_t script_start, size_t script_end, std::string_view text) {
  const size_t start = SqlPosition(script_start);
  const size_t size = SqlPosition(script_end) - start;
  sql_.replace(start, size, std::format("{:<{}}", text, size));
}

size_t StatementText::ScriptPosition(size_t sql_position) const {
  size_t position = start_ + sql_position;
  for (const Insertion& insertion : insertions_) {
    if (insertion.sql_position < sql_position)
      position -= std::min(insertion.size, sql_position - insertion.sql_position);
  }
  return position;
}

std::vector<StatementText> SplitScript(std::string_view script) {
  if (script.find('\0') != std::string_view::npos) throw Error("the SQL contains a NUL character");
  if (!IsValidUtf8(script)) throw Error("the SQL is not valid UTF-8");
  std::string plain(script);
  // The parser does the same, and its positions refer to the result.
  if (std::string respaced; duckdb::Parser::StripUnicodeSpaces(plain, respaced)) plain = std::move(respaced);
  const auto text = std::make_shared<const std::string>(std::move(plain));

  std::vector<StatementText> statements;
  std::vector<Token> tokens;
  size_t start = 0;
  for (Token& found : Tokenize(*text)) {
    if (found.word != ";") {
      tokens.push_back(std::move(found));
      continue;
    }
    if (!tokens.empty()) statements.push_back(Adapt(text, tokens, found.start));
    tokens.clear();
    start = found.start + 1;
  }
  if (!tokens.empty()) {
    statements.push_back(Adapt(text, tokens, text->size()));
  } else if (!Trim(std::string_view(*text).substr(start)).empty()) {
    // Comments, or text such as an open quote where the tokenizer gave up. The parser will tell.
    statements.emplace_back(text, start, text->size());
  }
  return statements;
}

}  // namespace beacon
