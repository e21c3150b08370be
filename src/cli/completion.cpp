#include "cli/completion.h"

#include <algorithm>
#include <cctype>

#include "common/text.h"

namespace beacon {
namespace {

class FirstCells final : public TextSink {
 public:
  void Begin(const std::vector<ResultColumn>& /*columns*/, bool /*is_plan*/) override {}
  void Write(std::string_view rows) override {
    for (const std::string_view row : Split(rows, "\n")) cells.emplace_back(row.substr(0, row.find('\t')));
  }
  void End() override {}

  std::vector<std::string> cells;
};

bool IsBare(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

}  // namespace

std::vector<std::string> Completer::Ask(const std::string& sql) {
  FirstCells sink;
  try {
    session_.QueryText(sql, TextFormat::kDisplay, sink);
  } catch (const Error&) {
    return {};
  }
  return sink.cells;
}

std::vector<std::string> Completer::Complete(const std::string& statement, std::string_view word) {
  const std::string qualifier(word.starts_with('"') ? "" : word.substr(0, word.rfind('.') + 1));
  word.remove_prefix(qualifier.size());
  const bool is_quoted = word.starts_with('"');
  const std::string start = AsciiLower(word.substr(is_quoted ? 1 : 0));
  std::vector<std::string> found;
  const auto offer = [&](const std::string& sql) {
    for (const std::string& name : Ask(sql)) {
      if (AsciiLower(name).starts_with(start))
        found.push_back(qualifier + (IsBare(name) && !is_quoted ? name : Quoted(name, '"')));
    }
  };
  const std::vector<std::string> sources = Session::SourcesOf(statement);
  for (const std::string& source : sources) offer("DESCRIBE FROM " + source);
  offer("SHOW TABLES");
  // The columns come before FROM, so there may be no source yet.
  if (found.empty() && sources.empty()) offer("SELECT column_name FROM duckdb_columns() WHERE NOT internal");
  if (found.empty() && !start.empty())
    offer("SELECT upper(keyword_name) FROM duckdb_keywords() UNION SELECT function_name FROM duckdb_functions()");
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace beacon
