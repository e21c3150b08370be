#include "sql/names/exact_names.h"

#include <algorithm>
#include <map>

#include "common/text.h"
#include "duckdb/parser/expression/star_expression.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "sql/error_message.h"
#include "sql/names/case_marks.h"
#include "sql/names/name_visitor.h"
#include "sql/names/survey.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

// Each reference that is not spelled as its column costs one or two more bindings.
constexpr int kMostBindings = 200;

// What a reference is taken to mean. Each is tried only when the one before names nothing in scope.
enum class Reading : uint8_t { kExact, kOtherSpelling, kUnmarked };

// Whether the syntax tree is kept, to be bound again when its files may have other columns.
bool IsStored(const duckdb::SQLStatement& statement) {
  if (statement.type == duckdb::StatementType::PREPARE_STATEMENT) return true;
  return statement.type == duckdb::StatementType::CREATE_STATEMENT &&
         statement.Cast<duckdb::CreateStatement>().info->type == duckdb::CatalogType::VIEW_ENTRY;
}

// Puts marks on the colliding names of a statement, and takes back those that keep it from binding.
class Marker final : public NameVisitor {
 public:
  Marker(Survey survey, bool is_stored)
      : survey_(std::move(survey)), families_(survey_.spellings.colliding()), is_stored_(is_stored) {}

  duckdb::unique_ptr<duckdb::SQLStatement> MarkedCopy(const duckdb::SQLStatement& statement) {
    auto copy = statement.Copy();
    next_source_ = 0;
    marked_references_.clear();
    possible_fields_.clear();
    Visit(*copy);
    return copy;
  }

  // Changes what the next copy will be, in view of why the last did not bind. False if nothing is left to change.
  bool Relax(const duckdb::ErrorData& error) { return RelaxReference(error) || RelaxFamilies(error); }

 protected:
  void OnDefinitions(std::span<std::string* const> names) override {
    for (std::string* name : names) OnReference(*name);
  }

  void OnReference(std::string& name) override {
    if (Collides(name)) name = Marked(name);
  }

  void OnColumn(duckdb::ColumnRefExpression& column) override {
    // What comes before a dot is a table or a struct.
    for (std::string& qualifier : std::span(column.column_names).first(column.column_names.size() - 1)) {
      if (!survey_.table_names.contains(AsciiLower(qualifier))) OnReference(qualifier);
    }
    std::string& name = column.column_names.back();
    if (!Collides(name)) return;
    if (!column.GetQueryLocation().IsValid()) {
      name = Marked(name);
      return;
    }
    const size_t position = column.GetQueryLocation().GetIndex();
    const Reading reading = readings_[position];
    if (reading == Reading::kUnmarked) return;
    marked_references_[position] = name;
    name = Marked(reading == Reading::kExact ? name : *survey_.spellings.OtherSpelling(name));
    if (column.IsQualified() && !survey_.table_names.contains(FamilyOf(column.column_names.end()[-2]))) {
      possible_fields_[position] = name;
    }
  }

  void OnSource(duckdb::unique_ptr<duckdb::TableRef>& source) override {
    const std::vector<std::string>& columns = survey_.source_columns[next_source_++];
    duckdb::qualified_column_map_t<std::string> renames;
    duckdb::vector<std::string> names(columns.begin(), columns.end());
    // Columns that the statement renames have their marks already.
    std::copy_n(source->column_name_alias.begin(), std::min(names.size(), source->column_name_alias.size()),
                names.begin());
    for (std::string& name : names) {
      if (HasMarks(name) || !Collides(name)) continue;
      renames.emplace(name, Marked(name));
      name = Marked(name);
    }
    if (renames.empty()) return;
    if (!is_stored_) {
      // By position, which unlike a subquery keeps hidden columns in reach.
      source->column_name_alias = std::move(names);
      return;
    }
    const std::string alias = source->alias.empty() ? TableName(*source) : source->alias;
    auto renamed = SelectAllFrom(std::move(source));
    renamed->node->Cast<duckdb::SelectNode>().select_list[0]->Cast<duckdb::StarExpression>().rename_list = renames;
    source = duckdb::make_uniq<duckdb::SubqueryRef>(std::move(renamed), alias);
  }

  void OnTargetColumn(std::string& name) override {
    const std::vector<std::string>& columns = survey_.target_columns;
    if (Collides(name) && std::ranges::find(columns, Marked(name)) != columns.end()) name = Marked(name);
  }

 private:
  bool Collides(const std::string& name) const { return families_.contains(FamilyOf(name)); }

  // The error for a missing field of a struct has no position.
  std::optional<size_t> FieldNamedIn(const std::string& message) const {
    for (const auto& [position, name] : possible_fields_) {
      if (AsciiLower(message).find('"' + AsciiLower(name) + '"') != std::string::npos) return position;
    }
    return std::nullopt;
  }

  bool RelaxReference(const duckdb::ErrorData& error) {
    const std::string& message = error.RawMessage();
    const bool is_missing_field = message.starts_with("Could not find key");
    const std::optional<size_t> position = is_missing_field ? FieldNamedIn(message) : ErrorPosition(error);
    if (!position || !marked_references_.contains(*position)) return false;
    // An ambiguous or ungrouped column did match exactly.
    const bool is_missing = is_missing_field || message.find("not found") != std::string::npos ||
                            message.find("does not have a column") != std::string::npos;
    const std::string& name = marked_references_[*position];
    const std::string family = FamilyOf(name);
    Reading& reading = readings_[*position];
    if (!is_missing) return false;
    // In `SELECT avg(temp) AS temp` over a column TEMP, every `temp` is written without regard to case.
    if (!survey_.spellings.MustStayMarked(family) && !survey_.spellings.CollidesInSources(family)) return false;
    const bool has_other = reading == Reading::kExact && survey_.spellings.OtherSpelling(name);
    reading = has_other ? Reading::kOtherSpelling : Reading::kUnmarked;
    return true;
  }

  // Gives up marks that no source needs: those of the families that the error names first, then all.
  bool RelaxFamilies(const duckdb::ErrorData& error) {
    const std::string message = FamilyOf(error.RawMessage().substr(0, error.RawMessage().find('\n')));
    const auto is_optional = [&](const std::string& family) { return !survey_.spellings.MustStayMarked(family); };
    const auto is_named = [&](const std::string& family) {
      return is_optional(family) && message.find('"' + family + '"') != std::string::npos;
    };
    return std::erase_if(families_, is_named) > 0 || std::erase_if(families_, is_optional) > 0;
  }

  Survey survey_;
  std::set<std::string> families_;
  bool is_stored_;
  std::map<size_t, Reading> readings_;  // By position in the SQL, as are the references.
  std::map<size_t, std::string> marked_references_;
  std::map<size_t, std::string> possible_fields_;
  size_t next_source_ = 0;
};

bool FailedToBind(duckdb::PendingQueryResult& pending) {
  if (!pending.HasError()) return false;
  return pending.GetErrorType() == duckdb::ExceptionType::BINDER ||
         pending.GetErrorType() == duckdb::ExceptionType::CATALOG;
}

}  // namespace

duckdb::unique_ptr<duckdb::PendingQueryResult> StartWithExactNames(duckdb::ClientContext& context,
                                                                   const duckdb::SQLStatement& statement,
                                                                   const StartAttempt& start) {
  StatementState& state = StatementState::Of(context);
  duckdb::unique_ptr<duckdb::PendingQueryResult> pending;
  // ALTER looks for its column only as it runs.
  if (statement.type != duckdb::StatementType::ALTER_STATEMENT) {
    auto copy = statement.Copy();
    state.spellings = AliasesOf(*copy);
    state.refuse_case_collisions = true;
    pending = start(std::move(copy));
    const bool was_refused = !std::exchange(state.refuse_case_collisions, false);
    if (!FailedToBind(*pending) || state.cancelled) return pending;
    if (was_refused) pending.reset();
  }

  Survey survey = SurveyNames(context, *statement.Copy());
  if (pending && survey.spellings.colliding().empty()) return pending;
  Marker marker(std::move(survey), IsStored(statement));
  for (int bindings = 1; bindings < kMostBindings; ++bindings) {
    pending = start(marker.MarkedCopy(statement));
    if (!FailedToBind(*pending) || state.cancelled || !marker.Relax(pending->GetErrorObject())) break;
  }
  return pending;
}

}  // namespace beacon
