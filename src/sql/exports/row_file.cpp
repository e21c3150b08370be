#include "common/text.h"
#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"
#include "export/odv_export.h"
#include "sql/exports/export_file.h"
#include "sql/output/export_expression.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::LogicalType;

class ArrowFile final : public ExportFile {
 public:
  ArrowFile(ClientContext& context, const ExportRequest& request, const std::string& path, bool is_stream)
      : request_(request) {
    IpcOptions options{is_stream, AsciiLower(request.Text("compression"))};
    if (options.compression == "none" || options.compression == "uncompressed") options.compression.clear();
    if (!options.compression.empty() && options.compression != "zstd" && options.compression != "lz4")
      throw Error("compression must be zstd, lz4 or none");
    duckdb::ArrowSchemaWrapper schema;
    request.ExportSchema(context, schema.arrow_schema);
    writer_ = Arrow().CreateIpc(StageFile(context, path), schema.arrow_schema, request.Notes(), options);
  }

  duckdb::unique_ptr<duckdb::PreparedBatchData> Prepare(ClientContext& context,
                                                        duckdb::ColumnDataCollection& rows) override {
    duckdb::ArrowAppender appender(request_.types, rows.Count(), context.GetClientProperties(),
                                   duckdb::ArrowTypeExtensionData::GetExtensionTypes(context, request_.types));
    for (duckdb::DataChunk& chunk : rows.Chunks()) appender.Append(chunk, 0, chunk.size(), chunk.size());
    auto batch = duckdb::make_uniq<Batch>();
    batch->array.arrow_array = appender.Finalize();
    return batch;
  }

  void Append(duckdb::PreparedBatchData& batch) override { writer_->Write(batch.Cast<Batch>().array.arrow_array); }
  void Finish(ClientContext& /*context*/) override { writer_->Close(); }

 private:
  struct Batch final : duckdb::PreparedBatchData {
    duckdb::ArrowArrayWrapper array;
  };

  const ExportRequest& request_;
  std::unique_ptr<IpcWriter> writer_;
};

OdvExportOptions OdvOptionsOf(const ExportRequest& request) {
  OdvExportOptions options{.meta_columns = request.ColumnsOf("meta_columns"),
                           .qf_schema = request.Text("qf_schema"),
                           .history = request.history};
  if (request.options.contains("data_columns")) options.data_columns = request.ColumnsOf("data_columns");
  const std::vector<std::string> attributes = request.Texts("attributes");
  if (attributes.size() % 3 != 0) throw Error("ATTRIBUTES must be a list of columns, names and values, in threes");
  for (size_t i = 0; i < attributes.size(); i += 3) {
    const size_t column = request.ColumnNamed(attributes[i], "attributes");
    if (attributes[i + 1] == "qf_column") {
      options.flags[column] = request.ColumnNamed(attributes[i + 2], "qf_column");
    } else {
      options.attributes[column][attributes[i + 1]] = attributes[i + 2];
    }
  }
  for (const std::string role : {"longitude", "latitude", "time", "depth", "key", "cruise"}) {
    for (const size_t column : request.ColumnsOf(role + "_column")) options.roles[role] = column;
  }
  return options;
}

class OdvFile final : public ExportFile {
 public:
  OdvFile(ClientContext& context, const ExportRequest& request, const std::string& path)
      : export_(request.columns, OdvOptionsOf(request)) {
    const auto flags = duckdb::FileFlags::FILE_FLAGS_WRITE | duckdb::FileFlags::FILE_FLAGS_FILE_CREATE_NEW |
                       duckdb::FileCompressionType::AUTO_DETECT;
    file_ = duckdb::FileSystem::GetFileSystem(context).OpenFile(path, flags);
    Write(export_.header());
  }

  duckdb::unique_ptr<duckdb::PreparedBatchData> Prepare(ClientContext& /*context*/,
                                                        duckdb::ColumnDataCollection& rows) override {
    auto batch = duckdb::make_uniq<Lines>();
    std::vector<std::optional<std::string_view>> values(rows.ColumnCount());
    for (duckdb::DataChunk& chunk : rows.Chunks()) {
      chunk.Flatten();
      for (size_t row = 0; row < chunk.size(); ++row) {
        for (size_t n = 0; n < values.size(); ++n) {
          const duckdb::string_t& text = duckdb::FlatVector::GetData<duckdb::string_t>(chunk.data[n])[row];
          values[n] = duckdb::FlatVector::IsNull(chunk.data[n], row)
                          ? std::nullopt
                          : std::optional(std::string_view(text.GetData(), text.GetSize()));
        }
        export_.AppendRow(values, batch->text);
      }
    }
    return batch;
  }

  void Append(duckdb::PreparedBatchData& batch) override { Write(std::move(batch.Cast<Lines>().text)); }
  void Finish(ClientContext& /*context*/) override { file_->Close(); }

 private:
  struct Lines final : duckdb::PreparedBatchData {
    std::string text;
  };

  void Write(std::string text) { file_->Write(text.data(), text.size()); }

  OdvExport export_;
  duckdb::unique_ptr<duckdb::FileHandle> file_;
};

template <bool kIsStream>
std::unique_ptr<ExportFile> CreateArrow(ClientContext& context, const ExportRequest& request, const std::string& path) {
  return std::make_unique<ArrowFile>(context, request, path, kIsStream);
}

std::unique_ptr<ExportFile> CreateOdv(ClientContext& context, const ExportRequest& request, const std::string& path) {
  return std::make_unique<OdvFile>(context, request, path);
}

LogicalType AsText(const LogicalType& /*type*/) { return LogicalType::VARCHAR; }

}  // namespace

std::vector<ExportFormat> RowExportFormats() {
  return {{{"arrow", "feather", "ipc"}, {"compression"}, ExportType, CreateArrow<false>},
          {{"arrows"}, {"compression"}, ExportType, CreateArrow<true>},
          {{"odv"},
           {"longitude_column", "latitude_column", "time_column", "depth_column", "key_column", "cruise_column",
            "meta_columns", "data_columns", "attributes", "qf_schema"},
           AsText,
           CreateOdv}};
}

}  // namespace beacon
