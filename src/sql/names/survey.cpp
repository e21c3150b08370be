#include "sql/names/survey.h"

#include "common/text.h"
#include "duckdb/parser/expression/star_expression.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/planner/binder.hpp"
#include "sql/access/bind_guard.h"
#include "sql/names/name_visitor.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using TablePointer = duckdb::unique_ptr<duckdb::TableRef>;

class NameCollector final : public NameVisitor {
 public:
  Spellings aliases;
  std::vector<duckdb::TableRef*> sources;
  TablePointer target;
  std::set<std::string> common_tables;
  std::set<std::string> table_names;

 protected:
  void OnDefinitions(std::span<std::string* const> names) override {
    std::vector<std::string> copies;
    for (const std::string* name : names) copies.push_back(*name);
    aliases.AddAliases(copies);
  }

  void OnSource(TablePointer& source) override {
    sources.push_back(source.get());
    if (source->alias.empty()) OnTableAlias(TableName(*source));
  }

  void OnTarget(duckdb::TableRef& table) override {
    target = table.Copy();
    OnTableAlias(table.alias.empty() ? TableName(table) : table.alias);
  }

  void OnCommonTable(const std::string& name) override { common_tables.insert(AsciiLower(name)); }
  void OnTableAlias(const std::string& name) override { table_names.insert(AsciiLower(name)); }
};

// Empty for a source that does not bind alone, such as a lateral one. Binding the statement reports any real fault.
std::vector<std::string> ColumnsOf(duckdb::ClientContext& context, duckdb::TableRef& source) {
  std::vector<std::string> names;
  context.RunFunctionInTransaction(
      [&] {
        try {
          const duckdb::unique_ptr<duckdb::SQLStatement> query = SelectAllFrom(source.Copy());
          const auto binder = duckdb::Binder::CreateBinder(context);
          GuardBinder(*binder);
          names = binder->Bind(*query).names;
        } catch (const duckdb::Exception&) {
          names.clear();
        }
      },
      false);
  return names;
}

}  // namespace

Spellings AliasesOf(duckdb::SQLStatement& statement) {
  NameCollector collector;
  collector.Visit(statement);
  return std::move(collector.aliases);
}

Survey SurveyNames(duckdb::ClientContext& context, duckdb::SQLStatement& statement) {
  NameCollector collector;
  collector.Visit(statement);
  // Readers add their hidden columns here as they bind.
  Spellings& spellings = StatementState::Of(context).spellings;
  spellings = std::move(collector.aliases);

  Survey survey{.table_names = std::move(collector.table_names)};
  for (duckdb::TableRef* source : collector.sources) {
    const bool is_common_table = collector.common_tables.contains(AsciiLower(TableName(*source)));
    survey.source_columns.push_back(is_common_table ? std::vector<std::string>() : ColumnsOf(context, *source));
    spellings.AddSource(survey.source_columns.back());
  }
  if (collector.target) survey.target_columns = ColumnsOf(context, *collector.target);
  spellings.AddSource(survey.target_columns);
  survey.spellings = spellings;
  return survey;
}

duckdb::unique_ptr<duckdb::SelectStatement> SelectAllFrom(TablePointer source) {
  auto node = duckdb::make_uniq<duckdb::SelectNode>();
  node->select_list.push_back(duckdb::make_uniq<duckdb::StarExpression>());
  node->from_table = std::move(source);
  auto select = duckdb::make_uniq<duckdb::SelectStatement>();
  select->node = std::move(node);
  return select;
}

}  // namespace beacon
