#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect/tokens.h"

namespace beacon {

// One statement of a user's script, and the text that DuckDB is to parse for it.
class StatementText {
 public:
  StatementText(std::shared_ptr<const std::string> script, size_t start, size_t end, std::vector<Token> tokens = {})
      : script_(std::move(script)),
        start_(start),
        end_(end),
        tokens_(std::move(tokens)),
        sql_(script_->substr(start, end - start)) {}

  const std::string& sql() const { return sql_; }
  const std::string& script() const { return *script_; }

  // Their positions, and the statement's end, are in the script.
  std::span<const Token> tokens() const { return tokens_; }
  size_t end() const { return end_; }

  // As the user wrote it.
  std::string Original() const;

  // Puts `text`, and blanks after it, in the place of a part of the script that is at least as long.
  void Overwrite(size_t script_start, size_t script_end, std::string_view text);

  // Inserts `text` at a position of the script, which must not be before that of the last insertion.
  void Insert(size_t script_position, std::string_view text);

  // Where a position in sql() lies in the script.
  size_t ScriptPosition(size_t sql_position) const;

 private:
  struct Insertion {
    size_t sql_position = 0;
    size_t size = 0;
  };

  size_t SqlPosition(size_t script_position) const;

  std::shared_ptr<const std::string> script_;
  size_t start_;
  size_t end_;
  std::vector<Token> tokens_;
  std::string sql_;
  std::vector<Insertion> insertions_;
  size_t inserted_ = 0;
};

// The statements of `script`, each adapted to DuckDB's grammar. Throws if the script is not text.
std::vector<StatementText> SplitScript(std::string_view script);

}  // namespace beacon
