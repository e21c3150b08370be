#include <atomic>

#include "duckdb/common/multi_file/multi_file_function.hpp"
#include "duckdb/common/types/geometry.hpp"
#include "duckdb/common/types/geometry_crs.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "parquet_reader.hpp"
#include "sql/reader_options.h"
#include "sql/rows/placed_parquet.h"
#include "sql/rows/remote_parquet.h"
#include "sql/rows/row_source.h"
#include "sql/store_file_system.h"
#include "tables/text/cells.h"
#include "thrift_tools.hpp"

namespace beacon {
namespace {

using duckdb::GeometryType;
using duckdb::LogicalType;
using duckdb::ParquetReader;
using duckdb::VertexType;

// One of GeoParquet's encodings as nested lists of coordinates, which DuckDB leaves as they are.
struct NativeGeometry final : duckdb::FunctionData {
  NativeGeometry(GeometryType shape, VertexType vertex) : shape(shape), vertex(vertex) {}

  duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<NativeGeometry>(shape, vertex); }
  bool Equals(const FunctionData& other) const override {
    return shape == other.Cast<NativeGeometry>().shape && vertex == other.Cast<NativeGeometry>().vertex;
  }

  GeometryType shape;
  VertexType vertex;
};

void ToGeometry(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& native = state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<NativeGeometry>();
  duckdb::Geometry::FromVectorizedFormat(arguments.data[0], result, arguments.size(), native.shape, native.vertex, 0);
}

std::optional<NativeGeometry> NativeGeometryOf(duckdb::GeoParquetColumnEncoding encoding, const LogicalType& stored) {
  const auto shape =
      static_cast<GeometryType>(static_cast<int>(encoding) - static_cast<int>(duckdb::GeoParquetColumnEncoding::POINT) +
                                static_cast<int>(GeometryType::POINT));
  for (const VertexType vertex : {VertexType::XY, VertexType::XYZ, VertexType::XYM, VertexType::XYZM}) {
    if (duckdb::Geometry::GetVectorizedType(shape, vertex) == stored)
      return std::optional<NativeGeometry>(std::in_place, shape, vertex);
  }
  return std::nullopt;
}

// DuckDB requires `geometry_types`, which GeoParquet had under another name before version 1.0, and never uses it.
duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> FooterOfEarlyGeoParquet(duckdb::ClientContext& context,
                                                                             const duckdb::OpenFileInfo& file) {
  constexpr size_t kTrailerBytes = 8;
  duckdb::CachingFileSystem system = duckdb::CachingFileSystem::Get(context);
  const auto handle = system.OpenFile(context, file, duckdb::FileFlags::FILE_FLAGS_READ);
  const auto transport = std::make_shared<duckdb::ThriftFileTransport>(*handle, false);
  uint32_t size = 0;
  transport->SetLocation(handle->GetFileSize() - kTrailerBytes);
  transport->read(reinterpret_cast<uint8_t*>(&size), sizeof(size));
  transport->SetLocation(handle->GetFileSize() - kTrailerBytes - size);
  duckdb_apache::thrift::protocol::TCompactProtocolT<duckdb::ThriftFileTransport> protocol(transport);
  auto footer = duckdb::make_uniq<duckdb_parquet::FileMetaData>();
  footer->read(&protocol);
  for (duckdb_parquet::KeyValue& pair : footer->key_value_metadata) {
    if (pair.key != "geo") continue;
    pair.value = duckdb::StringUtil::Replace(pair.value, R"("encoding":)", R"("geometry_types":[],"encoding":)");
  }
  auto geo = duckdb::GeoParquetFileMetadata::TryRead(*footer, context);
  return duckdb::make_shared_ptr<duckdb::ParquetFileMetadataCache>(
      std::move(footer), *handle, std::move(geo), duckdb::make_uniq<duckdb_parquet::FileCryptoMetaData>(), size);
}

struct ParquetInspection final : Inspection {
  duckdb::ParquetOptions options;
  duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> footer;  // Null if there was no room to keep it.
  std::map<size_t, NativeGeometry> geometries;
};

class ParquetSource final : public RowSource {
 public:
  std::unique_ptr<Inspection> Inspect(duckdb::ClientContext& context, const duckdb::MultiFileBindData& bind,
                                      const duckdb::OpenFileInfo& file) const override {
    // Each takes some 700 bytes.
    constexpr uint64_t kMostKeptColumnChunks = 400'000;
    auto inspection = std::make_unique<ParquetInspection>();
    duckdb::shared_ptr<duckdb::BaseFileReader> opened;
    try {
      duckdb::GlobalTableFunctionState unused;
      opened = bind.interface->CreateReader(context, unused, file, 0, bind);
    } catch (const duckdb::InvalidInputException& error) {
      if (std::string_view(error.what()).find("does not have geometry types") == std::string_view::npos) throw;
      inspection->footer = FooterOfEarlyGeoParquet(context, file);
      duckdb::ParquetOptions options(context);
      options.can_have_nan = true;
      opened = duckdb::make_shared_ptr<ParquetReader>(context, file, options, inspection->footer);
    }
    const auto& reader = opened->Cast<ParquetReader>();
    inspection->options = reader.parquet_options;
    if (kept_column_chunks_.fetch_add((reader.NumRowGroups() + 1) * reader.columns.size()) < kMostKeptColumnChunks)
      inspection->footer = reader.metadata;

    std::vector<FileColumn> columns(reader.columns.size());
    std::vector<std::string*> names;
    for (size_t n = 0; n < columns.size(); ++n) {
      columns[n] = {ExactName(reader, n), reader.columns[n].type};
      names.push_back(&columns[n].name);
      const auto& geo = reader.metadata->geo_metadata;
      const auto described = geo ? geo->GetColumnMeta(columns[n].name) : nullptr;
      if (!described || described->geometry_encoding == duckdb::GeoParquetColumnEncoding::WKB) continue;
      const std::optional<NativeGeometry> native = NativeGeometryOf(described->geometry_encoding, columns[n].type);
      if (!native) {
        columns[n].problem = std::format("the geometry '{}' is not laid out as its encoding requires", columns[n].name);
        continue;
      }
      inspection->geometries.try_emplace(n, native->shape, native->vertex);
      const auto crs = duckdb::CoordinateReferenceSystem::TryIdentify(context, described->projjson);
      columns[n].type = crs ? LogicalType::GEOMETRY(*crs) : LogicalType::GEOMETRY();
    }
    MakeDistinct(names);
    inspection->columns = std::make_shared<const std::vector<FileColumn>>(std::move(columns));
    return inspection;
  }

  duckdb::shared_ptr<duckdb::BaseFileReader> Open(duckdb::ClientContext& context,
                                                  std::shared_ptr<const Inspection> inspection,
                                                  const TableType& /*table_type*/) const override {
    const auto& own = static_cast<const ParquetInspection&>(*inspection);
    if (PinnedFile::Of(own.file)->store->IsRemote(own.file.path))
      return OpenRemoteParquet(context, own.file, own.options, own.footer);
    return duckdb::make_shared_ptr<PlacedParquetReader>(context, own.file, own.options, own.footer);
  }

  ExpressionPointer Decode(duckdb::ClientContext& /*context*/, const Inspection& inspection, size_t n,
                           ExpressionPointer stored) const override {
    const auto& geometries = static_cast<const ParquetInspection&>(inspection).geometries;
    if (!geometries.contains(n)) return stored;
    const LogicalType& type = inspection.columns->at(n).type;
    const duckdb::ScalarFunction function("geometry_of_coordinates", {stored->return_type}, type, ToGeometry);
    duckdb::vector<ExpressionPointer> arguments;
    arguments.push_back(std::move(stored));
    return duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, function, std::move(arguments),
                                                              geometries.at(n).Copy());
  }

  bool is_parquet() const override { return true; }

 private:
  // DuckDB has made `t_1` of a `t` that follows a `T`.
  static std::string ExactName(const ParquetReader& reader, size_t n) {
    const std::string& given = reader.columns[n].name;
    const duckdb::optional_idx element = reader.root_schema->children[n].schema_index;
    const auto& schema = reader.GetFileMetadata()->schema;
    const bool is_renamed = element.IsValid() && element.GetIndex() < schema.size() &&
                            given.starts_with(schema[element.GetIndex()].name + '_');
    const std::string& name = is_renamed ? schema[element.GetIndex()].name : given;
    return name.empty() ? std::format("column{}", n) : name;
  }

  mutable std::atomic<uint64_t> kept_column_chunks_ = 0;
};

}  // namespace

std::shared_ptr<const RowSource> MakeParquetSource(duckdb::ClientContext& /*context*/,
                                                   duckdb::TableFunctionBindInput& input) {
  // Most writers leave NaN out of the statistics, but it is above every number: `x > 5` must not skip it.
  input.named_parameters.emplace("can_have_nan", duckdb::Value::BOOLEAN(true));
  return Option(input, "schema") != nullptr ? nullptr : std::make_shared<ParquetSource>();
}

}  // namespace beacon
