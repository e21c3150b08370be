#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace beacon {

struct Token {
  size_t start = 0;
  size_t end = 0;    // Of a word, or before the closing quote of a name.
  size_t limit = 0;  // Where the next token or comment starts.
  std::string word;  // A keyword or bare name in lower case; ' for a string; else the first character.
  std::string name;  // A keyword or name as it is spelled, without quotes.

  bool IsOneOf(std::initializer_list<std::string_view> words) const;
};

// Without comments.
std::vector<Token> Tokenize(const std::string& script);

// Whether one statement is, by its words, a query or the EXPLAIN of one.
bool IsQuery(std::span<const Token> statement);

// Reads our own statements, which DuckDB's grammar lacks. Those that expect something throw if it is not next.
class TokenCursor {
 public:
  TokenCursor(const std::string& script, std::span<const Token> tokens) : script_(script), rest_(tokens) {}

  bool is_at_end() const { return rest_.empty(); }
  std::span<const Token> rest() const { return rest_; }

  bool IsAt(std::initializer_list<std::string_view> words) const;

  // Takes the words only if all of them are next.
  bool Take(std::initializer_list<std::string_view> words);
  void Expect(std::initializer_list<std::string_view> words);
  void ExpectEnd() const;

  std::string Name(std::string_view what);
  // Up to three names between dots.
  std::vector<std::string> QualifiedName(std::string_view what);
  std::string String(std::string_view what);
  // A string, a name or a number, as text.
  std::string Text(std::string_view what);
  // The script up to the next comma or closing parenthesis that is not nested.
  std::string Phrase();

  // ('key' 'value', key = value, ...), with the keys in lower case.
  std::vector<std::pair<std::string, std::string>> Options();

  [[noreturn]] void Fail(std::string_view expected) const;

 private:
  std::string_view TextOf(const Token& token) const;
  const Token& Advance();

  const std::string& script_;
  std::span<const Token> rest_;
};

}  // namespace beacon
