#include "sql/arrow_rows.h"

#include "common/error.h"
#include "duckdb/common/arrow/schema_metadata.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "sql/output/result_metadata.h"

namespace beacon {

ArrowRows::ArrowRows(duckdb::ClientContext& context, ArrowArrayStream& stream) {
  stream_.arrow_array_stream = std::exchange(stream, {});
  duckdb::ArrowSchemaWrapper schema;
  Check(stream_.arrow_array_stream.get_schema(&stream_.arrow_array_stream, &schema.arrow_schema));
  duckdb::vector<duckdb::LogicalType> plain_types;
  for (int64_t n = 0; n < schema.arrow_schema.n_children; ++n) {
    ArrowSchema& field = *schema.arrow_schema.children[n];
    names_.emplace_back(field.name != nullptr ? field.name : "");
    arrow_types_[n] = duckdb::ArrowType::GetArrowLogicalType(context, field);
    plain_types.push_back(arrow_types_[n]->GetDuckType(true));
    exact_types_.push_back(duckdb::ArrowSchemaMetadata(field.metadata).GetOption(kExactTypeKey));
  }
  if (!plain_types.empty()) plain_.Initialize(context, plain_types);
}

duckdb::vector<duckdb::LogicalType> ArrowRows::ExactTypes(duckdb::ClientContext& context) const {
  duckdb::vector<duckdb::LogicalType> types = plain_.GetTypes();
  for (size_t n = 0; n < types.size(); ++n) {
    try {
      if (!exact_types_[n].empty()) types[n] = duckdb::TransformStringToLogicalType(exact_types_[n], context);
    } catch (const duckdb::Exception&) {  // NOLINT(bugprone-empty-catch): SQL has no name for some, such as a row.
    }
  }
  return types;
}

void ArrowRows::Check(int status) {
  if (status == 0) return;
  const char* message = stream_.arrow_array_stream.get_last_error(&stream_.arrow_array_stream);
  throw Error("{}", message != nullptr ? message : "the stream of rows has failed");
}

void ArrowRows::Read(duckdb::ClientContext& context, duckdb::DataChunk& rows) {
  while (!has_rows_at_hand()) {
    auto batch = duckdb::make_uniq<duckdb::ArrowArrayWrapper>();
    Check(stream_.arrow_array_stream.get_next(&stream_.arrow_array_stream, &batch->arrow_array));
    if (batch->arrow_array.release == nullptr) return;
    batch_.emplace(std::move(batch), context);
  }
  plain_.Reset();
  plain_.SetCardinality(
      std::min<size_t>(STANDARD_VECTOR_SIZE, batch_->chunk->arrow_array.length - batch_->chunk_offset));
  duckdb::ArrowTableFunction::ArrowToDuckDB(*batch_, arrow_types_, plain_);
  batch_->chunk_offset += plain_.size();
  for (size_t n = 0; n < rows.ColumnCount(); ++n) {
    if (plain_.data[n].GetType() == rows.data[n].GetType()) {
      rows.data[n].Reference(plain_.data[n]);
    } else {
      duckdb::VectorOperations::Cast(context, plain_.data[n], rows.data[n], plain_.size());
    }
  }
  rows.SetCardinality(plain_.size());
}

}  // namespace beacon
