#include "common/text.h"
#include "duckdb/common/arrow/schema_metadata.hpp"
#include "duckdb/function/table/arrow.hpp"
#include "sql/rows/batched_file.h"
#include "sql/store_file_system.h"
#include "tables/arrow_library.h"
#include "tables/text/cells.h"

namespace beacon {
namespace {

struct ArrowInspection final : Inspection {
  duckdb::arrow_column_map_t types;
};

std::unique_ptr<IpcReader> OpenIpc(const duckdb::OpenFileInfo& file) {
  const PinnedFile& pinned = *PinnedFile::Of(file);
  if (pinned.info.is_stream) throw Error("Arrow cannot be read from a pipe");
  return Arrow().OpenIpc(pinned.store->Open(pinned.info));
}

class ArrowBatch final : public BatchedFile::Batch {
 public:
  ArrowBatch(IpcReader::Load load, const duckdb::arrow_column_map_t& types, const std::vector<int>& columns)
      : load_(std::move(load)), types_(types), columns_(columns) {}

  void Read(duckdb::ClientContext& context, duckdb::DataChunk& rows) override {
    if (!state_) {
      state_.emplace(duckdb::make_uniq<duckdb::ArrowArrayWrapper>(), context);
      state_->column_ids.assign(columns_.begin(), columns_.end());
      load_(state_->chunk->arrow_array);
    }
    rows.SetCardinality(
        std::min<size_t>(STANDARD_VECTOR_SIZE, state_->chunk->arrow_array.length - state_->chunk_offset));
    if (rows.size() > 0) duckdb::ArrowTableFunction::ArrowToDuckDB(*state_, types_, rows);
    state_->chunk_offset += rows.size();
  }

 private:
  IpcReader::Load load_;
  const duckdb::arrow_column_map_t& types_;
  const std::vector<int>& columns_;
  std::optional<duckdb::ArrowScanLocalState> state_;
};

class ArrowFile final : public BatchedFile {
 public:
  explicit ArrowFile(std::shared_ptr<const ArrowInspection> inspection)
      : BatchedFile(*inspection), inspection_(std::move(inspection)), reader_(OpenIpc(file)) {}

  std::string GetReaderType() const override { return "Arrow"; }
  double GetProgressInFile(duckdb::ClientContext& /*context*/) override { return 100 * reader_->progress(); }

  void PrepareReader(duckdb::ClientContext& /*context*/, duckdb::GlobalTableFunctionState& /*state*/) override {
    for (const duckdb::ColumnIndex& column : column_indexes)
      selected_.push_back(static_cast<int>(column.GetPrimaryIndex()));
    reader_->Select(selected_);
  }

 protected:
  std::unique_ptr<Batch> NextBatch() override {
    IpcReader::Load load = reader_->Next();
    return load ? std::make_unique<ArrowBatch>(std::move(load), inspection_->types, selected_) : nullptr;
  }

 private:
  std::shared_ptr<const ArrowInspection> inspection_;
  std::unique_ptr<IpcReader> reader_;
  std::vector<int> selected_;
};

class ArrowSource final : public RowSource {
 public:
  std::unique_ptr<Inspection> Inspect(duckdb::ClientContext& context, const duckdb::MultiFileBindData& /*bind*/,
                                      const duckdb::OpenFileInfo& file) const override {
    duckdb::ArrowSchemaWrapper schema;
    OpenIpc(file)->ExportSchema(schema.arrow_schema);
    auto inspection = std::make_unique<ArrowInspection>();
    std::vector<FileColumn> columns(schema.arrow_schema.n_children);
    std::vector<std::string*> names;
    for (size_t n = 0; n < columns.size(); ++n) {
      ArrowSchema& field = *schema.arrow_schema.children[n];
      FileColumn& column = columns[n];
      column = {*field.name != '\0' ? ToValidUtf8(field.name) : std::format("column{}", n), duckdb::LogicalType::BLOB};
      names.push_back(&column.name);
      const duckdb::ArrowSchemaMetadata metadata(field.metadata);
      for (const char* name : ColumnMeaning::kCarriedAttributes) {
        if (const std::string text = metadata.GetOption(name); !text.empty())
          column.meaning.attributes[name] = ToValidUtf8(text);
      }
      try {
        inspection->types[n] = duckdb::ArrowType::GetArrowLogicalType(context, field);
        column.type = inspection->types[n]->GetDuckType(true);
      } catch (const duckdb::Exception& error) {
        column.problem =
            std::format("the column '{}' cannot be read: {}", column.name, duckdb::ErrorData(error).RawMessage());
      }
    }
    MakeDistinct(names);
    inspection->columns = std::make_shared<const std::vector<FileColumn>>(std::move(columns));
    return inspection;
  }

  duckdb::shared_ptr<duckdb::BaseFileReader> Open(duckdb::ClientContext& /*context*/,
                                                  std::shared_ptr<const Inspection> inspection,
                                                  const TableType& /*table_type*/) const override {
    return duckdb::make_shared_ptr<ArrowFile>(std::static_pointer_cast<const ArrowInspection>(inspection));
  }
};

}  // namespace

std::shared_ptr<const RowSource> MakeArrowSource(duckdb::ClientContext& /*context*/,
                                                 duckdb::TableFunctionBindInput& /*input*/) {
  return std::make_shared<ArrowSource>();
}

}  // namespace beacon
