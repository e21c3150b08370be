#include "lake/file_scan.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/planner/expression/bound_conjunction_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"

namespace beacon::lake {

FileScan::FileScan(duckdb::ClientContext& context, const Snapshot& table, const DataFile& file, FileInfo info,
                   const Wanted& wanted)
    : rows_(context, table.store, std::move(info)),
      types_(wanted.types),
      wanted_count_(types_.size()),
      deletes_(file.ReadDeletes(context)) {
  if (table.needs_ids && !rows_.has_ids())
    throw Error("the table maps its columns by id, but this file has no field ids");
  for (const duckdb::column_t column : wanted.columns) {
    if (column < table.fields.size()) {
      AddField(table, file, table.fields[column], column);
    } else {
      rows_.AddConstant(column == kPathColumn ? duckdb::Value(ToValidUtf8(file.Path())) : duckdb::Value::BOOLEAN(true));
    }
  }
  for (const DeletedKeys* keys : deletes_.keys) {
    for (const Field& field : keys->fields) {
      const size_t column = std::ranges::find(table.fields, field.id, &Field::id) - table.fields.begin();
      AddField(table, file, field, column < table.fields.size() ? std::optional(column) : std::nullopt);
      types_.push_back(field.type);
    }
  }
  rows_.Skip(std::move(deletes_.positions));
  if (!wanted.filters) return;
  for (const auto& [place, filter] : wanted.filters->filters) {
    if (rows_.TryFilter(place, *filter) || filter->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
    auto test = filter->ToExpression(duckdb::BoundReferenceExpression(types_[place], place));
    condition_ = !condition_ ? std::move(test)
                             : duckdb::make_uniq<duckdb::BoundConjunctionExpression>(
                                   duckdb::ExpressionType::CONJUNCTION_AND, std::move(condition_), std::move(test));
  }
}

void FileScan::AddField(const Snapshot& table, const DataFile& file, const Field& field, std::optional<size_t> column) {
  std::optional<duckdb::Value> constant = column ? file.PartitionValue(*column) : std::nullopt;
  if (constant && !(table.stores_partition_columns && rows_.Has(field))) {
    rows_.AddConstant(constant->DefaultCastAs(field.type));
  } else {
    rows_.Add(field);
  }
}

void FileScan::Start(duckdb::ClientContext& context, size_t group, Cursor& cursor) const {
  rows_.Start(context, group, cursor.place);
  if (cursor.rows.GetTypes() != types_) {
    cursor.rows.Destroy();
    cursor.rows.Initialize(context, types_);
  }
  cursor.condition = condition_ ? std::make_unique<duckdb::ExpressionExecutor>(context, *condition_) : nullptr;
}

void FileScan::DropDeleted(const DeletedKeys& deleted, size_t first_column, duckdb::DataChunk& rows) const {
  duckdb::DataChunk columns;
  for (size_t i = 0; i < deleted.fields.size(); ++i) columns.data.emplace_back(rows.data[first_column + i]);
  columns.SetCardinality(rows.size());
  duckdb::Vector keys(duckdb::LogicalType::BLOB);
  DeletedKeys::Encode(columns, keys);
  duckdb::SelectionVector kept(rows.size());
  size_t count = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto found = deleted.sequences.find(duckdb::FlatVector::GetData<duckdb::string_t>(keys)[row].GetString());
    if (found == deleted.sequences.end() || found->second <= deletes_.sequence) kept.set_index(count++, row);
  }
  if (count < rows.size()) rows.Slice(kept, count);
}

bool FileScan::Read(duckdb::ClientContext& context, Cursor& cursor) const {
  duckdb::DataChunk& rows = cursor.rows;
  rows.Reset();
  if (!rows_.Read(context, cursor.place, rows)) return false;
  size_t column = wanted_count_;
  for (const DeletedKeys* keys : deletes_.keys) {
    if (rows.size() > 0) DropDeleted(*keys, column, rows);
    column += keys->fields.size();
  }
  if (!cursor.condition || rows.size() == 0) return true;
  duckdb::SelectionVector kept(rows.size());
  if (const size_t count = cursor.condition->SelectExpression(rows, kept); count < rows.size()) rows.Slice(kept, count);
  return true;
}

}  // namespace beacon::lake
