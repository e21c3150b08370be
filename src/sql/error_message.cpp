#include "sql/error_message.h"

#include <array>

#include "common/text.h"
#include "duckdb/parser/query_error_context.hpp"
#include "sql/names/case_marks.h"
#include "sql/secrets.h"

namespace beacon {
namespace {

// Each starts a tail of DuckDB's message that is dropped.
constexpr std::array kUnwantedTails = {"\n\nStack Trace:", ". Restart DuckDB", ", but it exists in the ",
                                       "\n\nPlease try installing",
                                       "\n\nPossible solutions:\n* Reducing the number of threads"};

}  // namespace

std::optional<size_t> ErrorPosition(const duckdb::ErrorData& error) {
  const auto position = error.ExtraInfo().find("position");
  if (position == error.ExtraInfo().end()) return std::nullopt;
  return std::stoull(position->second);
}

std::string ErrorMessage(const duckdb::ErrorData& error, const StatementText& statement) {
  using duckdb::ExceptionType;
  const std::optional<size_t> position = ErrorPosition(error);
  std::string message = WithoutMarks(error.RawMessage());
  const auto cut_at = [&](size_t tail) { message.resize(std::min(tail, message.size())); };
  if (position) cut_at(message.find("\n\nLINE "));
  for (const char* tail : kUnwantedTails) cut_at(message.find(tail));
  message = std::string(Trim(message));
  if (error.Type() == ExceptionType::INTERNAL) message.insert(0, "INTERNAL Error: ");
  if (error.Type() == ExceptionType::OUT_OF_MEMORY) message.insert(0, "out of memory: ");
  if (HoldsCredentials(statement.script())) {
    if (error.Type() == ExceptionType::PARSER) cut_at(message.find(" at or near"));
    return message;
  }
  if (!position || *position > statement.sql().size()) return message;
  return duckdb::QueryErrorContext::Format(statement.script(), message, statement.ScriptPosition(*position));
}

}  // namespace beacon
