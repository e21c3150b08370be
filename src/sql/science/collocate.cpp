#include <mutex>

#include "common/text.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "scan/places/collocation.h"
#include "sql/arrays/arguments.h"
#include "sql/arrays/bridge.h"
#include "sql/names/case_marks.h"
#include "sql/reader_options.h"
#include "sql/science/science.h"
#include "sql/statement_state.h"

// collocate((points), paths, variables): the points, each with the grid's values there.
namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::unique_ptr;

struct CollocateBinding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<CollocateBinding>(*this); }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<const Collection> collection;
  std::vector<std::string> variables;
  CollocationOptions options;
  duckdb::vector<std::string> point_names;
  duckdb::vector<LogicalType> point_types;
};

CollocationOptions OptionsOf(const duckdb::TableFunctionBindInput& input) {
  CollocationOptions options;
  const duckdb::Value* given = Option(input, "method");
  const std::string method = given != nullptr ? AsciiLower(given->ToString()) : "nearest";
  if (method != "nearest" && method != "linear") throw Error("method must be 'nearest' or 'linear', not '{}'", method);
  if (method == "linear") options.sampling = Sampling::kLinear;
  if (const duckdb::Value* tolerance = Option(input, "time_tolerance")) {
    options.time_tolerance = duckdb::Interval::GetMicro(tolerance->GetValue<duckdb::interval_t>());
    if (options.time_tolerance < 0) throw Error("time_tolerance cannot be negative");
  }
  return options;
}

size_t VariableNamed(const std::vector<Column>& columns, const std::string& name) {
  auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end())
    found = std::ranges::find(columns, AsciiLower(name), [](const Column& column) { return AsciiLower(column.name); });
  if (found == columns.end() || found->origin != Origin::kFile) throw Error("no file has the variable '{}'", name);
  if (found->type.is_list || found->type.value > ValueType::kFloat64) throw Error("'{}' is not a number", name);
  return found - columns.begin();
}

unique_ptr<duckdb::FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<LogicalType>& types, duckdb::vector<std::string>& names) {
  auto binding = duckdb::make_uniq<CollocateBinding>();
  binding->point_names = names = input.input_table_names;
  binding->point_types = types = input.input_table_types;
  WithDuckDbErrors([&] {
    if (input.input_table_names.empty() || input.input_table_names[0].empty())
      throw Error("the points must be a query in brackets, such as (FROM floats)");
    if (input.binder && !input.binder->correlated_columns.empty())
      throw Error("the query of the points cannot use columns from outside it");
    binding->options = OptionsOf(input);
    binding->collection = BindCollectionAt(context, input, 1).collection;
    const std::vector<Column>& columns = binding->collection->columns();
    std::vector<size_t> used;
    for (const std::string& name : Strings(input.inputs[2], "the variable")) {
      const Column& column = columns[used.emplace_back(VariableNamed(columns, name))];
      binding->variables.push_back(column.name);
      types.push_back(binding->options.sampling == Sampling::kLinear ? LogicalType::DOUBLE
                                                                     : ToLogicalType(column.type));
      std::string own = column.name;
      while (std::ranges::any_of(names,
                                 [&](const auto& other) { return AsciiLower(WithoutMarks(other)) == AsciiLower(own); }))
        own.insert(0, "grid_");
      names.push_back(own);
    }
    ContextRuntime runtime(context);
    CheckUse(columns, used, runtime);
  });
  return binding;
}

bool IsTime(const LogicalType& type) {
  const LogicalTypeId id = type.id();
  return id == LogicalTypeId::DATE || (id >= LogicalTypeId::TIMESTAMP_SEC && id <= LogicalTypeId::TIMESTAMP_NS) ||
         id == LogicalTypeId::TIMESTAMP_TZ;
}

std::vector<double> ValuesOf(const duckdb::ColumnDataCollection& points, size_t column) {
  const LogicalType& type = points.Types()[column];
  std::vector<double> values;
  values.reserve(points.Count());
  for (DataChunk& chunk : points.Chunks({column})) {
    duckdb::Vector cast(IsTime(type) ? LogicalType::TIMESTAMP : LogicalType::DOUBLE);
    duckdb::VectorOperations::DefaultCast(chunk.data[0], cast, chunk.size());
    cast.Flatten(chunk.size());
    for (size_t i = 0; i < chunk.size(); ++i) {
      const double value = IsTime(type) ? static_cast<double>(duckdb::FlatVector::GetData<int64_t>(cast)[i])
                                        : duckdb::FlatVector::GetData<double>(cast)[i];
      values.push_back(duckdb::FlatVector::IsNull(cast, i) ? NAN : value);
    }
  }
  return values;
}

// As many points as the memory allows, which are sampled together.
class Batch final : public duckdb::LocalTableFunctionState {
 public:
  Batch(ClientContext& context, const CollocateBinding& binding)
      : binding_(binding), runtime_(context, ContextRuntime::Phase::kExecuting), points_(context, binding.point_types) {
    points_.InitializeScanChunk(chunk_);
  }

  bool is_writing() const { return is_writing_; }

  // True once it is full.
  bool Add(DataChunk& points) {
    points_.Append(points);
    return points_.Count() >= std::min<uint64_t>(runtime_.memory_limit() / 4 / kCollocationBytesPerPoint, 1 << 30);
  }

  // False after the last row, and the batch is empty again.
  bool Write(DataChunk& output) {
    if (points_.Count() == 0) return false;
    if (!is_writing_) WithDuckDbErrors([&] { Sample(); });
    is_writing_ = points_.Scan(scan_, chunk_);
    if (!is_writing_) {
      scan_ = {};
      points_.Reset();
      return false;
    }
    for (size_t i = 0; i < chunk_.ColumnCount(); ++i) output.data[i].Reference(chunk_.data[i]);
    for (size_t i = 0; i < values_.size(); ++i) {
      duckdb::Vector doubles(LogicalType::DOUBLE);
      for (size_t row = 0; row < chunk_.size(); ++row) {
        const double value = values_[i][written_ + row];
        duckdb::FlatVector::GetData<double>(doubles)[row] = value;
        if (std::isnan(value)) duckdb::FlatVector::SetNull(doubles, row, true);
      }
      duckdb::VectorOperations::DefaultCast(doubles, output.data[chunk_.ColumnCount() + i], chunk_.size());
    }
    output.SetCardinality(chunk_.size());
    written_ += chunk_.size();
    return true;
  }

 private:
  void Sample() {
    Reservation reservation(runtime_);
    reservation.GrowTo(points_.Count() * kCollocationBytesPerPoint);
    std::mutex mutex;
    std::map<size_t, std::vector<double>> converted;
    std::vector<PointColumn> columns;
    for (size_t i = 0; i < binding_.point_types.size(); ++i) {
      const auto values = [&, i] {
        const std::scoped_lock lock(mutex);
        if (!converted.contains(i)) converted[i] = ValuesOf(points_, i);
        return std::span<const double>(converted[i]);
      };
      columns.push_back({WithoutMarks(binding_.point_names[i]), IsTime(binding_.point_types[i]), values});
    }
    values_.clear();
    for (const std::string& variable : binding_.variables)
      values_.push_back(
          Collocate(*binding_.collection, variable, columns, points_.Count(), binding_.options, runtime_));
    points_.InitializeScan(scan_, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
    written_ = 0;
  }

  const CollocateBinding& binding_;
  ContextRuntime runtime_;
  duckdb::ColumnDataCollection points_;
  std::vector<std::vector<double>> values_;
  bool is_writing_ = false;
  duckdb::ColumnDataScanState scan_;
  DataChunk chunk_;
  size_t written_ = 0;
};

}  // namespace

void RegisterCollocate(duckdb::ExtensionLoader& loader) {
  duckdb::TableFunction function("collocate", {LogicalType::TABLE, LogicalType::ANY, LogicalType::ANY}, nullptr, Bind);
  // This keeps the points on one thread, and so in one batch. The sampling itself uses all.
  function.init_global = [](ClientContext&, duckdb::TableFunctionInitInput&) {
    return duckdb::make_uniq<duckdb::GlobalTableFunctionState>();
  };
  function.init_local = [](duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Batch>(context.client, input.bind_data->Cast<CollocateBinding>());
  };
  function.in_out_function = [](duckdb::ExecutionContext&, duckdb::TableFunctionInput& input, DataChunk& points,
                                DataChunk& output) {
    auto& batch = input.local_state->Cast<Batch>();
    return (batch.is_writing() || batch.Add(points)) && batch.Write(output)
               ? duckdb::OperatorResultType::HAVE_MORE_OUTPUT
               : duckdb::OperatorResultType::NEED_MORE_INPUT;
  };
  function.in_out_function_final = [](duckdb::ExecutionContext&, duckdb::TableFunctionInput& input, DataChunk& output) {
    return input.local_state->Cast<Batch>().Write(output) ? duckdb::OperatorFinalizeResultType::HAVE_MORE_OUTPUT
                                                          : duckdb::OperatorFinalizeResultType::FINISHED;
  };
  function.named_parameters = OptionsOfAnyFormat();
  function.named_parameters.insert({{"method", LogicalType::VARCHAR}, {"time_tolerance", LogicalType::INTERVAL}});
  loader.RegisterFunction(std::move(function));
}

}  // namespace beacon
