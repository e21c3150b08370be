#include "remote/dialect.h"

#include <format>

#include "common/text.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/database.hpp"
#include "sql/bound_expression.h"
#include "sql/output/export_expression.h"

namespace beacon {
namespace {

using duckdb::LogicalType;

// As in v1.5.
std::string Release() {
  const std::string version = duckdb::DuckDB::LibraryVersion();
  return version.substr(0, version.rfind('.'));
}

ExpressionPointer BindDialect(duckdb::FunctionBindExpressionInput& input) {
  static const std::string answer = [&] {
    std::string text = Release();
    duckdb::Catalog::GetSystemCatalog(input.context)
        .GetSchema(input.context, DEFAULT_SCHEMA)
        .Scan(duckdb::CatalogType::SCALAR_FUNCTION_ENTRY, [&](duckdb::CatalogEntry& function) {
          if (function.type != duckdb::CatalogType::MACRO_ENTRY) text += ' ' + function.name;
        });
    return text;
  }();
  return BindConstant(answer);
}

ExpressionPointer BindHasTypes(duckdb::FunctionBindExpressionInput& input) {
  const auto text = [&](size_t i) {
    if (!input.children[i]->IsFoldable())
      throw duckdb::BinderException("beacon_has_types takes names and types as text");
    return duckdb::ExpressionExecutor::EvaluateScalar(input.context, *input.children[i]).ToString();
  };
  for (size_t i = 0; i + 2 < input.children.size(); i += 3) {
    const std::string now = PortableTypeName(input.children[i]->return_type);
    if (now != text(i + 2)) throw duckdb::InvalidInputException(DriftMessage(text(i + 1), text(i + 2), now));
  }
  return BindConstant(duckdb::Value::BOOLEAN(true));
}

}  // namespace

Dialect Dialect::Parse(const std::string& answer) {
  const std::vector<std::string_view> words = Split(answer, " ");
  if (words.empty() || words[0] != Release()) return {};
  return {true, {words.begin() + 1, words.end()}};
}

void RegisterDialectFunctions(duckdb::ExtensionLoader& loader) {
  duckdb::ScalarFunction dialect("beacon_dialect", {}, LogicalType::VARCHAR, nullptr);
  dialect.bind_expression = BindDialect;
  loader.RegisterFunction(dialect);
  duckdb::ScalarFunction has_types("beacon_has_types", {}, LogicalType::BOOLEAN, nullptr);
  has_types.varargs = LogicalType::ANY;
  has_types.bind_expression = BindHasTypes;
  loader.RegisterFunction(has_types);
}

std::string DriftMessage(const std::string& column, const std::string& pinned, const std::string& now) {
  return std::format(
      "the remote table's schema has changed: '{}' was {}, and is now {}; create the table again, or attach the server "
      "again",
      column, pinned, now.empty() ? "gone" : now);
}

}  // namespace beacon
