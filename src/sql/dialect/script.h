#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace beacon {

// One statement of a user's script, and the text that DuckDB is to parse for it.
class StatementText {
 public:
  StatementText(std::shared_ptr<const std::string> script, size_t start, size_t end)
      : script_(std::move(script)), start_(start), sql_(script_->substr(start, end - start)) {}

  const std::string& sql() const { return sql_; }
  const std::string& script() const { return *script_; }

  // Inserts `text` at a position of the script, which must not be before that of the last insertion.
  void Insert(size_t script_position, std::string_view text);

  // Where a position in sql() lies in the script.
  size_t ScriptPosition(size_t sql_position) const;

 private:
  struct Insertion {
    size_t sql_position = 0;
    size_t size = 0;
  };

  std::shared_ptr<const std::string> script_;
  size_t start_;
  std::string sql_;
  std::vector<Insertion> insertions_;
  size_t inserted_ = 0;
};

// The statements of `script`, each adapted to DuckDB's grammar. Throws if the script is not text.
std::vector<StatementText> SplitScript(std::string_view script);

}  // namespace beacon
