#include "sql/dialect/tokens.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parser.hpp"

namespace beacon {
namespace {

using duckdb::SimplifiedTokenType;

bool IsNameCharacter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '$';
}

Token ReadToken(const std::string& script, const duckdb::SimplifiedToken& found, size_t limit) {
  Token token{.start = found.start, .end = found.start, .limit = limit, .word = script.substr(found.start, 1)};
  if (found.type == SimplifiedTokenType::SIMPLIFIED_TOKEN_STRING_CONSTANT) token.word = "'";
  if (found.type != SimplifiedTokenType::SIMPLIFIED_TOKEN_IDENTIFIER &&
      found.type != SimplifiedTokenType::SIMPLIFIED_TOKEN_KEYWORD)
    return token;
  if (token.word == "\"") {
    for (++token.end; token.end < script.size() && (script[token.end] != '"' || script[token.end + 1] == '"');
         ++token.end) {
      token.end += script[token.end] == '"' ? 1 : 0;
      token.name += script[token.end];
    }
    return token;
  }
  while (token.end < script.size() && IsNameCharacter(script[token.end])) ++token.end;
  token.name = script.substr(token.start, token.end - token.start);
  token.word = AsciiLower(token.name);
  return token;
}

}  // namespace

bool Token::IsOneOf(std::initializer_list<std::string_view> words) const {
  return std::ranges::find(words, word) != words.end();
}

std::vector<Token> Tokenize(const std::string& script) {
  const auto found = duckdb::Parser::Tokenize(script);
  std::vector<Token> tokens;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i].type == SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT) continue;
    tokens.push_back(ReadToken(script, found[i], i + 1 < found.size() ? found[i + 1].start : script.size()));
  }
  return tokens;
}

bool IsQuery(std::span<const Token> statement) {
  if (statement.empty()) return false;
  if (!statement[0].IsOneOf({"with", "explain"}))
    return statement[0].IsOneOf({"select", "from", "(", "values", "table", "describe", "desc", "show", "summarize",
                                 "pivot", "unpivot", "pivot_wider", "pivot_longer"});
  int depth = 0;
  for (const Token& token : statement) {
    depth += static_cast<int>(token.word == "(") - static_cast<int>(token.word == ")");
    if (depth == 0 && token.IsOneOf({"insert", "update", "delete", "merge", "create", "drop", "alter", "copy", "call"}))
      return false;
    if (depth == 0 && token.IsOneOf({"select", "from"})) break;
  }
  return true;
}

std::string_view TokenCursor::TextOf(const Token& token) const {
  return Trim(std::string_view(script_).substr(token.start, token.limit - token.start));
}

const Token& TokenCursor::Advance() { return std::exchange(rest_, rest_.subspan(1)).front(); }

// It never quotes a string, which may be a password.
void TokenCursor::Fail(std::string_view expected) const {
  if (is_at_end()) throw Error("expected {} at the end of the statement", expected);
  const Token& next = rest_.front();
  throw Error("expected {}, but found {}", expected,
              next.word == "'" ? "a string" : std::format("'{}'", next.name.empty() ? next.word : next.name));
}

bool TokenCursor::IsAt(std::initializer_list<std::string_view> words) const {
  return rest_.size() >= words.size() && std::ranges::equal(rest_.first(words.size()), words, {}, &Token::word);
}

bool TokenCursor::Take(std::initializer_list<std::string_view> words) {
  if (!IsAt(words)) return false;
  rest_ = rest_.subspan(words.size());
  return true;
}

void TokenCursor::Expect(std::initializer_list<std::string_view> words) {
  if (!Take(words)) Fail(duckdb::StringUtil::Upper(Join(std::vector<std::string>(words.begin(), words.end()), " ")));
}

void TokenCursor::ExpectEnd() const {
  if (!is_at_end()) Fail("the end of the statement");
}

std::string TokenCursor::Name(std::string_view what) {
  if (is_at_end() || rest_.front().name.empty()) Fail(what);
  return Advance().name;
}

std::vector<std::string> TokenCursor::QualifiedName(std::string_view what) {
  std::vector<std::string> parts{Name(what)};
  while (parts.size() < 3 && Take({"."})) parts.push_back(Name(what));
  return parts;
}

std::string TokenCursor::String(std::string_view what) {
  if (!IsAt({"'"})) Fail(std::format("{} in single quotes", what));
  const auto parsed = duckdb::Parser::ParseExpressionList(std::string(TextOf(Advance())) + '\n');
  if (parsed.size() != 1 || parsed[0]->GetExpressionClass() != duckdb::ExpressionClass::CONSTANT)
    throw Error("expected {} as plain text", what);
  return parsed[0]->Cast<duckdb::ConstantExpression>().value.ToString();
}

std::string TokenCursor::Text(std::string_view what) {
  if (IsAt({"'"})) return String(what);
  const bool is_negative = Take({"-"});
  if (!is_at_end() && std::isdigit(static_cast<unsigned char>(rest_.front().word[0])) != 0) {
    const std::string_view number = TextOf(Advance());
    return (is_negative ? "-" : "") + std::string(number.substr(0, number.find_first_not_of("0123456789.")));
  }
  return Join(QualifiedName(what), ".");
}

std::string TokenCursor::Phrase() {
  std::string phrase;
  for (int depth = 0; !is_at_end() && (depth > 0 || !rest_.front().IsOneOf({",", ")"}));) {
    depth += static_cast<int>(IsAt({"("})) - static_cast<int>(IsAt({")"}));
    (phrase += TextOf(Advance())) += '\n';
  }
  return phrase;
}

std::vector<std::pair<std::string, std::string>> TokenCursor::Options() {
  std::vector<std::pair<std::string, std::string>> options;
  Expect({"("});
  while (!Take({")"})) {
    std::string key = AsciiLower(Text("the name of an option"));
    Take({"="});
    options.emplace_back(key, Text(std::format("the value of '{}'", key)));
    if (!IsAt({")"})) Expect({","});
  }
  return options;
}

}  // namespace beacon
