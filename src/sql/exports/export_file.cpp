#include "sql/exports/export_file.h"

#include "common/text.h"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "sql/arrays/bridge.h"
#include "sql/model_time.h"
#include "sql/names/case_marks.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

int64_t TicksPerDay(const LogicalType& type) {
  constexpr int64_t kSeconds = 86'400;
  switch (type.id()) {
    case LogicalTypeId::DATE:
      return 1;
    case LogicalTypeId::TIMESTAMP_SEC:
      return kSeconds;
    case LogicalTypeId::TIMESTAMP_MS:
      return kSeconds * 1000;
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return kSeconds * 1'000'000;
    case LogicalTypeId::TIMESTAMP_NS:
      return kSeconds * 1'000'000'000;
    default:
      return type == ModelTimeType() ? kSeconds * 1'000'000 : 0;
  }
}

std::optional<size_t> FindColumn(const std::vector<ExportColumn>& columns, std::string_view name) {
  auto found = std::ranges::find(columns, name, &ExportColumn::name);
  const auto lower = [](const ExportColumn& column) { return AsciiLower(column.name); };
  if (found == columns.end() && std::ranges::count(columns, AsciiLower(name), lower) == 1)
    found = std::ranges::find(columns, AsciiLower(name), lower);
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

}  // namespace

std::string ExportRequest::Text(const std::string& option) const {
  const auto found = options.find(option);
  return found == options.end() || found->second.empty() ? "" : found->second[0].ToString();
}

std::vector<std::string> ExportRequest::Texts(const std::string& option) const {
  std::vector<std::string> texts;
  if (!options.contains(option)) return texts;
  for (const duckdb::Value& value : options.at(option)) {
    for (const duckdb::Value& item : value.type().id() == LogicalTypeId::LIST ? duckdb::ListValue::GetChildren(value)
                                                                              : duckdb::vector<duckdb::Value>{value})
      texts.push_back(WithoutMarks(item.ToString()));
  }
  return texts;
}

size_t ExportRequest::ColumnNamed(std::string_view name, const std::string& option) const {
  const std::optional<size_t> column = FindColumn(columns, name);
  if (!column) throw Error("{} names '{}', which is not a column of the result", option, name);
  return *column;
}

std::vector<size_t> ExportRequest::ColumnsOf(const std::string& option) const {
  std::vector<size_t> numbers;
  for (const std::string& text : Texts(option)) {
    const bool is_name = FindColumn(columns, text).has_value();
    for (const std::string_view name : is_name ? std::vector<std::string_view>{text} : Split(text, ",")) {
      const size_t column = ColumnNamed(is_name ? name : Trim(name), option);
      if (std::ranges::count(numbers, column) > 0) throw Error("{} names '{}' twice", option, Trim(name));
      numbers.push_back(column);
    }
  }
  return numbers;
}

SchemaNotes ExportRequest::Notes() const {
  SchemaNotes notes{.of_table = {{"history", history}}};
  for (const ExportColumn& column : columns)
    notes.of_columns.emplace_back(column.attributes.begin(), column.attributes.end());
  return notes;
}

void ExportRequest::ExportSchema(duckdb::ClientContext& context, ArrowSchema& out) const {
  duckdb::vector<std::string> names;
  for (const ExportColumn& column : columns) names.push_back(column.name);
  duckdb::ClientProperties properties = context.GetClientProperties();
  duckdb::ArrowConverter::ToArrowSchema(&out, types, names, properties);
}

LogicalType ArrayTypeOf(const LogicalType& type) {
  if (type.id() == LogicalTypeId::HUGEINT || type.id() == LogicalTypeId::UHUGEINT) return LogicalType::BIGINT;
  if (type.id() == LogicalTypeId::DECIMAL) return LogicalType::DOUBLE;
  const bool is_held =
      type.IsNumeric() || type.id() == LogicalTypeId::BOOLEAN || (TicksPerDay(type) != 0 && type != ModelTimeType());
  return is_held ? type : LogicalType(LogicalType::VARCHAR);
}

ExportColumn DescribeForExport(std::string name, const LogicalType& type, ColumnMeaning meaning) {
  ExportColumn column{std::move(meaning), std::move(name)};
  column.ticks_per_day = TicksPerDay(type);
  column.is_number_list = type.id() == LogicalTypeId::LIST && duckdb::ListType::GetChildType(type).IsNumeric();
  if (type == ModelTimeType()) column.attributes.try_emplace("calendar", "360_day");
  if (column.ticks_per_day != 0) {
    column.type = ElementType::kInt64;
  } else if (ArrayTypeOf(type) != LogicalType::VARCHAR) {
    column.type = ElementTypeOf(ArrayTypeOf(type));
  }
  return column;
}

std::string StageFile(duckdb::ClientContext& context, const std::string& path) {
  StatementState& state = StatementState::Of(context);
  if (!state.store()->IsRemote(path) && state.store()->Stat(path).value_or(FileInfo()).is_stream)
    throw Error("this format cannot be written to a pipe or a device");
  return state.writes.Write(state.store(), path);
}

}  // namespace beacon
