#include "sql/output/export_expression.h"

#include "duckdb/common/type_visitor.hpp"
#include "sql/model_time.h"
#include "sql/names/case_marks.h"

namespace beacon {

using duckdb::LogicalType;

LogicalType ExportType(const LogicalType& type) {
  const LogicalType model_time = ModelTimeType();
  const auto is_model_time = [&](const LogicalType& part) { return part == model_time; };
  if (!duckdb::TypeVisitor::Contains(type, is_model_time)) return type;
  return duckdb::TypeVisitor::VisitReplace(
      type, [&](const LogicalType& part) { return is_model_time(part) ? LogicalType(LogicalType::VARCHAR) : part; });
}

ExpressionPointer Exported(duckdb::ClientContext& context, ExpressionPointer value) {
  const LogicalType type = ExportType(value->return_type);
  return BindCast(context, std::move(value), type);
}

ExpressionPointer Unmarked(duckdb::ClientContext& context, ExpressionPointer value) {
  const LogicalType type = value->return_type;
  for (const std::string_view mark : {kLowerMark, kUpperMark}) {
    value = BindCall(context, "replace", std::move(value), BindConstant(std::string(mark)), BindConstant(""));
  }
  return BindCast(context, std::move(value), type);
}

}  // namespace beacon
