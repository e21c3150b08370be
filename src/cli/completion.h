#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace beacon {

// Finds the names that could be meant. It has a session of its own, so that its failures end no transaction.
class Completer {
 public:
  Completer(const Engine& engine, const SessionOptions& options) : session_(engine, {}, options) {}

  // The tables, the columns of what `statement` reads, or else the keywords and functions, that start with `word`.
  std::vector<std::string> Complete(const std::string& statement, std::string_view word);

 private:
  // The first cell of each row. Empty if the query fails.
  std::vector<std::string> Ask(const std::string& sql);

  Session session_;
};

}  // namespace beacon
