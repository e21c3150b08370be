#include "lake/parquet_rows.h"

#include "common/error.h"
#include "parquet_reader.hpp"
#include "sql/rows/remote_parquet.h"
#include "sql/rows/row_table.h"
#include "sql/store_file_system.h"

namespace beacon::lake {
namespace {

class PositionFilter final : public duckdb::DeleteFilter {
 public:
  explicit PositionFilter(Positions deleted) : deleted_(std::move(deleted)) {}

  duckdb::idx_t Filter(duckdb::row_t start, duckdb::idx_t count, duckdb::SelectionVector& kept) override {
    auto next = deleted_.begin();
    bool has_next = next.move_equalorlarger(start);
    if (!has_next || *next >= start + count) return count;
    kept.Initialize(STANDARD_VECTOR_SIZE);
    duckdb::idx_t size = 0;
    for (duckdb::idx_t row = 0; row < count; ++row) {
      if (has_next && *next == start + row) {
        ++next;
        has_next = next != deleted_.end();
      } else {
        kept.set_index(size++, row);
      }
    }
    return size;
  }

 private:
  Positions deleted_;
};

duckdb::ParquetOptions OptionsOf(duckdb::ClientContext& context) {
  duckdb::ParquetOptions options(context);
  options.can_have_nan = true;  // Most writers leave NaN out of the statistics.
  return options;
}

// The reader passes over the other members of a struct.
duckdb::ColumnIndex IndexOf(const StoredColumn& column, size_t position) {
  duckdb::vector<duckdb::ColumnIndex> members;
  for (const StoredColumn& member : column.children) {
    if (member.position && !column.is_as_stored && column.field->type.id() == duckdb::LogicalTypeId::STRUCT)
      members.emplace_back(*member.position);
  }
  return {position, std::move(members)};
}

}  // namespace

ParquetRows::ParquetRows(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store, FileInfo file)
    : is_remote_(store->IsRemote(file.path)) {
  reader_ =
      std::make_shared<duckdb::ParquetReader>(context, PinnedFile::Make(store, std::move(file)), OptionsOf(context));
  has_ids_ = std::ranges::any_of(reader_->columns, [](const auto& column) { return !column.identifier.IsNull(); });
}

void ParquetRows::ReadAll(duckdb::ClientContext& context, const std::shared_ptr<const Store>& store,
                          const FileInfo& file, std::span<const Field> fields,
                          const std::function<void(duckdb::DataChunk&)>& take) {
  NamingTheFile(file.path, [&] {
    ParquetRows rows(context, store, file);
    duckdb::vector<duckdb::LogicalType> types;
    for (const Field& field : fields) {
      if (field.is_required && !rows.Has(field)) throw Error("it has no column '{}'", field.name);
      rows.Add(field);
      types.push_back(field.type);
    }
    duckdb::DataChunk chunk;
    chunk.Initialize(context, types);
    for (size_t group = 0; group < rows.group_count(); ++group) {
      Cursor cursor;
      for (rows.Start(context, group, cursor); rows.Read(context, cursor, chunk); chunk.Reset()) {
        if (context.interrupted) throw duckdb::InterruptException();
        chunk.Flatten();
        if (chunk.size() > 0) take(chunk);
      }
    }
  });
}

size_t ParquetRows::group_count() const { return reader_->NumRowGroups(); }

StoredColumn ParquetRows::Find(const Field& field) const {
  return StoredColumn::Find(field, reader_->columns, has_ids_);
}

void ParquetRows::Add(const Field& field) {
  StoredColumn column = Find(field);
  if (!column.position) {
    AddConstant(field.if_absent.DefaultCastAs(field.type));
    return;
  }
  const size_t position = *column.position;
  const auto& read = reader_->column_indexes;
  const size_t slot = std::ranges::find(read, position, &duckdb::ColumnIndex::GetPrimaryIndex) - read.begin();
  outputs_.push_back({std::move(column), slot});
  if (slot < read.size()) {
    reader_->column_indexes[slot] = duckdb::ColumnIndex(position);
    return;
  }
  reader_->column_ids.push_back(duckdb::MultiFileLocalColumnId(position));
  reader_->column_indexes.push_back(IndexOf(outputs_.back().column, position));
  stored_types_.push_back(reader_->columns[position].type);
}

void ParquetRows::AddConstant(duckdb::Value value) { outputs_.push_back({.constant = std::move(value)}); }

bool ParquetRows::TryFilter(size_t column, const duckdb::TableFilter& filter) {
  if (!outputs_[column].column.is_as_stored) return false;
  if (!reader_->filters) reader_->filters = duckdb::make_uniq<duckdb::TableFilterSet>();
  reader_->filters->PushFilter(duckdb::ColumnIndex(outputs_[column].slot), filter.Copy());
  return true;
}

void ParquetRows::Skip(Positions deleted) {
  if (deleted.isEmpty()) return;
  if (deleted.maximum() >= reader_->NumRows())
    throw Error("its deletes name row {}, but it has {} rows", deleted.maximum(), reader_->NumRows());
  reader_->deletion_filter = duckdb::make_uniq<PositionFilter>(std::move(deleted));
}

void ParquetRows::Start(duckdb::ClientContext& context, size_t group, Cursor& cursor) const {
  if (is_remote_) PrefetchRowGroups(*reader_, group, std::min(group + 2, group_count()));
  cursor.state = std::make_shared<duckdb::ParquetReaderScanState>();
  reader_->InitializeScan(context, *cursor.state, {group});
  if (cursor.stored.GetTypes() == stored_types_) return;
  cursor.stored.Destroy();
  if (!stored_types_.empty()) cursor.stored.Initialize(context, stored_types_);
}

bool ParquetRows::Read(duckdb::ClientContext& context, Cursor& cursor, duckdb::DataChunk& rows) const {
  duckdb::DataChunk& stored = cursor.stored;
  stored.Reset();
  stored.SetCardinality(0);
  if (reader_->Scan(context, *cursor.state, stored).GetResultType() == duckdb::AsyncResultType::FINISHED) return false;
  rows.SetCardinality(stored.size());
  for (size_t i = 0; stored.size() > 0 && i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    if (!output.column.position) {
      rows.data[i].Reference(output.constant);
    } else if (output.column.is_as_stored) {
      rows.data[i].Reference(stored.data[output.slot]);
    } else {
      output.column.Convert(stored.data[output.slot], rows.data[i], stored.size());
    }
  }
  return true;
}

}  // namespace beacon::lake
