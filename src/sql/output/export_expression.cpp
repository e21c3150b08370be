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

std::string PortableTypeName(const LogicalType& type) {
  const auto has_own_name = [](const LogicalType& part) {
    return part.HasAlias() && !part.IsJSONType() && part != ModelTimeType();
  };
  if (!duckdb::TypeVisitor::Contains(type, has_own_name)) return WithoutMarks(type.ToString());
  return WithoutMarks(duckdb::TypeVisitor::VisitReplace(type, [&](const LogicalType& part) {
                        LogicalType plain = part.DeepCopy();
                        if (has_own_name(part)) plain.SetAlias("");
                        return plain;
                      }).ToString());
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
