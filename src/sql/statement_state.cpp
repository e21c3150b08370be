#include "sql/statement_state.h"

#include <utility>

#include "sql/names/case_marks.h"
#include "storage/url.h"

namespace beacon {
namespace {

constexpr const char* kStateKey = "beacon_statement";

}  // namespace

StatementState& StatementState::Attach(duckdb::ClientContext& context, std::shared_ptr<const Store> store) {
  StatementState& state = *context.registered_state->GetOrCreate<StatementState>(kStateKey, nullptr);
  state.store_ = std::move(store);
  return state;
}

StatementState* StatementState::Find(duckdb::ClientContext& context) {
  return context.registered_state->Get<StatementState>(kStateKey).get();
}

StatementState& StatementState::Of(duckdb::ClientContext& context) {
  StatementState* state = Find(context);
  if (state == nullptr) throw duckdb::InvalidInputException("this function can only be used in a session");
  return *state;
}

void StatementState::Notify(const std::string& notice) {
  const std::scoped_lock lock(mutex_);
  if (given_notices_.insert(notice).second) new_notices_.push_back(WithoutCredentials(WithoutMarks(notice)));
}

std::vector<std::string> StatementState::TakeNotices() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(new_notices_, {});
}

std::vector<std::string> StatementState::EngineNames(const std::vector<std::string>& names) {
  std::vector<std::string> engine_names = MarkCollisions(names);
  spellings.AddSource(engine_names);
  return engine_names;
}

void StatementState::ClaimPipe(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!opened_pipes_.insert(path).second) {
    throw duckdb::IOException("%s is a pipe, and this statement needs to read it twice: load it into a table first",
                              path);
  }
}

void StatementState::EndStatement() {
  running = false;
  collections.clear();
  row_tables.clear();
  writes.Discard();
  spellings = {};
  result_quotes_names = false;
  const std::scoped_lock lock(mutex_);
  given_notices_.clear();
  opened_pipes_.clear();
}

void StatementState::QueryBegin(duckdb::ClientContext& context) {
  if (cancelled) context.Interrupt();
}

}  // namespace beacon
