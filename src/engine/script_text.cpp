#include <algorithm>

#include "common/text.h"
#include "engine/engine.h"
#include "sql/dialect/script.h"
#include "sql/dialect/tokens.h"

namespace beacon {
namespace {

bool HasWord(std::span<const Token> tokens, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.IsOneOf(words); });
}

int DepthChange(const Token& token) {
  return static_cast<int>(token.word == "(") - static_cast<int>(token.word == ")");
}

bool EndsWithSession(std::span<const Token> statement) {
  if (statement.empty()) return false;
  return statement[0].IsOneOf({"set", "reset", "use", "prepare", "begin", "start"}) ||
         (statement[0].word == "create" &&
          HasWord(statement.first(std::min<size_t>(statement.size(), 4)), {"temp", "temporary"}));
}

bool ReturnsRows(std::span<const Token> statement) {
  if (statement.empty()) return false;
  return IsQuery(statement) || statement[0].IsOneOf({"call", "pragma", "execute", "explain"}) ||
         HasWord(statement, {"returning"}) || (statement[0].word == "analyze" && HasWord(statement, {"files"}));
}

}  // namespace

bool Session::OnlyReads(const std::string& script) {
  return std::ranges::all_of(SplitScript(script), [](const StatementText& statement) {
    return (IsQuery(statement.tokens()) || EndsWithSession(statement.tokens())) &&
           !HasWord(statement.tokens(), {"nextval"});
  });
}

bool Session::IsOneQuery(const std::string& script) {
  const std::vector<StatementText> statements = SplitScript(script);
  return statements.size() == 1 && IsQuery(statements[0].tokens());
}

bool Session::MayReturnRows(const std::string& script) {
  const std::vector<StatementText> statements = SplitScript(script);
  return !statements.empty() && ReturnsRows(statements.back().tokens());
}

std::vector<std::string> Session::RequestsOf(const std::string& script, const Observer& observer) {
  const auto notify = [&](const char* notice) {
    if (observer.on_notice) observer.on_notice(notice);
  };
  std::vector<std::string> requests;
  bool has_session = false;
  bool has_result = true;
  for (const StatementText& statement : SplitScript(script)) {
    if (statement.tokens().empty() && !requests.empty()) continue;
    if (has_result && !has_session) requests.emplace_back();
    if (has_result && has_session) notify("a server gives only the last result of statements that share a session");
    requests.back() += statement.Original() + "\n;";
    has_session |= EndsWithSession(statement.tokens());
    has_result = ReturnsRows(statement.tokens());
  }
  if (has_session && !has_result && OnlyReads(requests.back()))
    notify("a server keeps no session: put this on one line with the statements that need it");
  return requests;
}

bool Session::IsComplete(const std::string& script) {
  const std::vector<Token> tokens = Tokenize(script);
  if (tokens.empty() || tokens.back().word != ";") return false;
  // The tokens stop where a quote or a comment is left open.
  const std::string_view rest = Trim(std::string_view(script).substr(tokens.back().start + 1));
  return rest.empty() || rest.starts_with("--") || (rest.starts_with("/*") && rest.ends_with("*/"));
}

bool Session::MayChangeCatalog(const std::string& script) {
  const std::vector<Token> tokens = Tokenize(script);
  const Token* first = nullptr;
  int depth = 0;
  for (const Token& token : tokens) {
    if (token.word == ";") {
      first = nullptr;
      continue;
    }
    if (first == nullptr) first = &token;
    depth += DepthChange(token);
    const bool is_query =
        first->IsOneOf({"select", "from", "with", "(", "values", "table", "describe", "show", "summarize", "explain",
                        "pivot", "unpivot", "set", "reset", "use", "copy", "attach", "detach"});
    const bool is_analysis = first->word == "analyze" && first != &tokens.back() && first[1].word == "files";
    if ((!is_query && !is_analysis) || (first->word == "copy" && depth == 0 && token.word == "from")) return true;
  }
  return HasWord(tokens, {"insert", "update", "delete", "merge", "create", "drop", "alter", "nextval"});
}

bool Session::HasCredentials(const std::string& script) {
  const std::string lower = AsciiLower(script);
  return std::ranges::any_of(
      std::array{"password", "secret", "token", "signature", "sig=", "create user", "alter user"},
      [&](const char* word) { return lower.find(word) != std::string::npos; });
}

std::vector<std::string> Session::SourcesOf(const std::string& script) {
  const std::vector<Token> tokens = Tokenize(script);
  std::vector<std::string> sources;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (!tokens[i - 1].IsOneOf({"from", "join"}) || (tokens[i].name.empty() && tokens[i].word != "'")) continue;
    size_t last = i;
    while (last + 2 < tokens.size() && tokens[last + 1].word == ".") last += 2;
    if (last + 1 < tokens.size() && tokens[last + 1].word == "(") {
      for (int depth = DepthChange(tokens[++last]); depth > 0 && last + 1 < tokens.size();)
        depth += DepthChange(tokens[++last]);
    }
    sources.push_back(script.substr(tokens[i].start, tokens[last].limit - tokens[i].start));
  }
  return sources;
}

}  // namespace beacon
