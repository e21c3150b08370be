#include <charconv>

#include "common/text.h"
#include "export/array_export.h"
#include "export/coding.h"
#include "formats/netcdf_writer.h"
#include "formats/zarr/hierarchy.h"
#include "formats/zarr/writer.h"
#include "sql/arrays/bridge.h"
#include "sql/exports/export_file.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::FlatVector;

struct SpooledBatch final : duckdb::PreparedBatchData {
  Spool::Batch batch;
};

void ReadTimes(const ExportColumn& column, duckdb::Vector& values, size_t count, int64_t* out) {
  const CalendarTicks calendar(column);
  const duckdb::ValidityMask& validity = FlatVector::Validity(values);
  const duckdb::PhysicalType type = values.GetType().InternalType();
  for (size_t row = 0; row < count; ++row) {
    out[row] = 0;
    if (!validity.RowIsValid(row)) continue;
    if (type == duckdb::PhysicalType::VARCHAR) {
      const duckdb::string_t& label = FlatVector::GetData<duckdb::string_t>(values)[row];
      out[row] = calendar.OfLabel({label.GetData(), label.GetSize()});
      continue;
    }
    const bool is_date = type == duckdb::PhysicalType::INT32;
    const int64_t ticks = is_date ? reinterpret_cast<const int32_t*>(values.GetData())[row]
                                  : reinterpret_cast<const int64_t*>(values.GetData())[row];
    if (std::abs(ticks) == (is_date ? INT32_MAX : INT64_MAX)) throw Error("'{}' has an infinite time", column.name);
    out[row] = calendar.is_identity() ? ticks : calendar.OfInstant(ticks);
  }
}

// `values` is flat. Its rows go to those from `first` of `total`.
void ReadVector(const ExportColumn& column, duckdb::Vector& values, size_t first, size_t count, size_t total,
                ColumnValues& out) {
  const size_t size = ValueSize(column.type);
  const duckdb::ValidityMask& validity = FlatVector::Validity(values);
  if (column.ticks_per_day != 0) {
    ReadTimes(column, values, count, out.elements.as<int64_t>() + first);
  } else if (column.type == ElementType::kText) {
    const auto* strings = FlatVector::GetData<duckdb::string_t>(values);
    for (size_t row = 0; row < count; ++row)
      out.SetText(first + row,
                  validity.RowIsValid(row) ? std::string_view(strings[row].GetData(), strings[row].GetSize()) : "");
  } else {
    std::memcpy(out.elements.data() + (first * size), values.GetData(), count * size);
  }
  if (validity.CheckAllValid(count)) return;
  out.is_null.resize(total);
  for (size_t row = 0; row < count; ++row) out.is_null[first + row] = validity.RowIsValid(row) ? 0 : 1;
  if (column.type == ElementType::kText) return;
  VisitNumber(column.type, [&]<typename T>(T) {
    T* numbers = out.elements.as<T>() + first;
    for (size_t row = 0; row < count; ++row) numbers[row] = out.is_null[first + row] != 0 ? T{} : numbers[row];
  });
}

class ArrayFile final : public ExportFile {
 public:
  ArrayFile(const std::string& local_path, const ExportRequest& request, ArrayExportOptions options)
      : export_(local_path, request.columns, std::move(options)) {}

  duckdb::unique_ptr<duckdb::PreparedBatchData> Prepare(ClientContext& /*context*/,
                                                        duckdb::ColumnDataCollection& rows) override {
    auto spooled = duckdb::make_uniq<SpooledBatch>();
    spooled->batch.rows = rows.Count();
    thread_local ColumnValues values;
    for (size_t n = 0; n < export_.columns().size(); ++n) {
      const ExportColumn& column = export_.columns()[n];
      values.elements.Reset(rows.Count() * ValueSize(column.type));
      values.characters.clear();
      values.is_null.clear();
      size_t first = 0;
      for (duckdb::DataChunk& chunk : rows.Chunks({n})) {
        chunk.Flatten();
        ReadVector(column, chunk.data[0], first, chunk.size(), rows.Count(), values);
        first += chunk.size();
      }
      export_.Put(values, spooled->batch);
    }
    return spooled;
  }

  void Append(duckdb::PreparedBatchData& batch) override {
    export_.Append(std::move(batch.Cast<SpooledBatch>().batch));
  }

  void Finish(ClientContext& context) override {
    ContextRuntime runtime(context, ContextRuntime::Phase::kExecuting);
    export_.Finish(ParallelOn(runtime), [&](const std::string& notice) { runtime.Notify(notice); });
  }

 private:
  ArrayExport export_;
};

std::unique_ptr<ExportFile> CreateArrays(ClientContext& context, const ExportRequest& request, const std::string& path,
                                         ArrayExportOptions options) {
  constexpr int kHighestLevel = 9;
  options.dimensions = request.ColumnsOf(request.options.contains("dimensions") ? "dimensions" : "dimension_columns");
  if (options.dimensions.size() > kMaxRank) throw Error("a grid can have at most {} dimensions", kMaxRank);
  options.history = request.history;
  // Each partition has a file of its own, and many are open at once.
  if (!request.is_partitioned)
    options.memory_bytes = std::min<uint64_t>(256 << 20, ContextRuntime(context).memory_limit() / 8);
  if (const std::string level = request.Text("compression_level"); !level.empty()) {
    const auto [end, error] = std::from_chars(level.data(), level.data() + level.size(), options.compression_level);
    if (error != std::errc() || *end != '\0' || options.compression_level < 0 ||
        options.compression_level > kHighestLevel)
      throw Error("compression_level must be from 0 to {}", kHighestLevel);
  }
  return std::make_unique<ArrayFile>(StageFile(context, path), request, std::move(options));
}

std::unique_ptr<ExportFile> CreateNetcdf(ClientContext& context, const ExportRequest& request,
                                         const std::string& path) {
  return CreateArrays(context, request, path, {.make_writer = MakeNetcdfWriter});
}

// To h5py, padded text is an array of single bytes.
std::unique_ptr<ExportFile> CreateHdf5(ClientContext& context, const ExportRequest& request, const std::string& path) {
  return CreateArrays(context, request, path, {.make_writer = MakeNetcdfWriter, .pads_text = false});
}

std::unique_ptr<ExportFile> CreateZarr(ClientContext& context, const ExportRequest& request, const std::string& path) {
  const Store& store = *StatementState::Of(context).store();
  if (store.IsRemote(path) && store.Stat(path) && !store.List(path).empty())
    throw Error("the folder exists, and a bucket cannot replace one safely: delete it first");
  if (!store.List(path).empty() && !zarr::FindEntryFile(store, path))
    throw Error("the folder holds other files than a Zarr store, so it is not replaced");
  return CreateArrays(context, request, path, {.make_writer = zarr::MakeWriter, .compression_level = 1});
}

}  // namespace

std::vector<ExportFormat> ArrayExportFormats() {
  const std::vector<std::string> options{"dimensions", "dimension_columns", "compression_level"};
  return {{{"nc", "netcdf", "nc4", "ndnetcdf", "nd_netcdf"}, options, ArrayTypeOf, CreateNetcdf},
          {{"h5", "hdf5"}, options, ArrayTypeOf, CreateHdf5},
          {{"zarr"}, options, ArrayTypeOf, CreateZarr}};
}

}  // namespace beacon
