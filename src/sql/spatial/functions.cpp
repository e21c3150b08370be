#include "sql/spatial/functions.h"

#include "duckdb/common/types/geometry_crs.hpp"
#include "geo/geometry.h"
#include "sql/arrays/bridge.h"
#include "sql/bound_expression.h"
#include "sql/science/doubles.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::FlatVector;
using duckdb::GeoType;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;
using duckdb::unique_ptr;
using duckdb::Vector;
using Arguments = duckdb::vector<ExpressionPointer>;

struct Entry final : duckdb::ScalarFunctionInfo {
  explicit Entry(size_t number) : number(number) {}

  size_t number;
};

struct ThreadState final : duckdb::FunctionLocalState {
  const geo::Signature* signature = nullptr;
  std::unique_ptr<geo::Evaluator> evaluator;
};

LogicalType TypeOf(char letter) {
  switch (letter) {
    case 'g':
      return LogicalType::GEOMETRY();
    case 'l':
      return LogicalType::LIST(LogicalType::GEOMETRY());
    case 'd':
      return LogicalType::DOUBLE;
    case 'i':
      return LogicalType::INTEGER;
    case 'b':
      return LogicalType::BOOLEAN;
    default:
      return LogicalType::VARCHAR;
  }
}

std::string_view BytesAt(const UnifiedVectorFormat& column, size_t index) {
  const string_t& bytes = UnifiedVectorFormat::GetData<string_t>(column)[index];
  return {bytes.GetData(), bytes.GetSize()};
}

void Load(char letter, const duckdb::RecursiveUnifiedVectorFormat& column, size_t index, geo::Datum& datum) {
  if (letter == 'd') {
    datum.number = UnifiedVectorFormat::GetData<double>(column.unified)[index];
  } else if (letter == 'i') {
    datum.number = UnifiedVectorFormat::GetData<int32_t>(column.unified)[index];
  } else if (letter == 'l') {
    const auto [offset, length] = UnifiedVectorFormat::GetData<duckdb::list_entry_t>(column.unified)[index];
    const UnifiedVectorFormat& items = column.children[0].unified;
    datum.list.clear();
    for (size_t i = offset; i < offset + length; ++i) {
      if (items.validity.RowIsValid(items.sel->get_index(i)))
        datum.list.push_back(BytesAt(items, items.sel->get_index(i)));
    }
  } else {
    datum.bytes = BytesAt(column.unified, index);
  }
}

void Store(char letter, const geo::Datum* datum, size_t row, Vector& result) {
  if (datum == nullptr) {
    FlatVector::SetNull(result, row, true);
  } else if (letter == 'd') {
    FlatVector::GetData<double>(result)[row] = datum->number;
  } else if (letter == 'i') {
    FlatVector::GetData<int32_t>(result)[row] = static_cast<int32_t>(datum->number);
  } else if (letter == 'b') {
    FlatVector::GetData<bool>(result)[row] = datum->number != 0;
  } else {
    FlatVector::GetData<string_t>(result)[row] =
        duckdb::StringVector::AddStringOrBlob(result, datum->bytes.data(), datum->bytes.size());
  }
}

void Evaluate(DataChunk& arguments, ExpressionState& state, Vector& result) try {
  const auto& own = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<ThreadState>();
  const size_t width = arguments.ColumnCount();
  const size_t count = arguments.AllConstant() ? 1 : arguments.size();
  std::vector<duckdb::RecursiveUnifiedVectorFormat> columns(width);
  for (size_t i = 0; i < width; ++i) Vector::RecursiveToUnifiedFormat(arguments.data[i], count, columns[i]);
  std::vector<geo::Datum> data(width);
  std::vector<size_t> loaded(width, SIZE_MAX);
  for (size_t row = 0; row < count; ++row) {
    const bool is_whole = std::ranges::all_of(columns, [&](const auto& column) {
      return column.unified.validity.RowIsValid(column.unified.sel->get_index(row));
    });
    for (size_t i = 0; is_whole && i < width; ++i) {
      const size_t index = columns[i].unified.sel->get_index(row);
      data[i].is_unchanged = std::exchange(loaded[i], index) == index;
      if (!data[i].is_unchanged) Load(own.signature->arguments[i], columns[i], index, data[i]);
    }
    Store(own.signature->result, is_whole ? own.evaluator->Evaluate(data) : nullptr, row, result);
  }
  if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
} catch (const Error& error) {
  if (state.HasContext() && state.GetContext().interrupted) throw duckdb::InterruptException();
  throw duckdb::InvalidInputException(
      std::format("{}: {}", state.expr.Cast<duckdb::BoundFunctionExpression>().function.name, error.what()));
}

unique_ptr<duckdb::FunctionLocalState> StartThread(ExpressionState& state, const duckdb::BoundFunctionExpression& call,
                                                   duckdb::FunctionData* /*binding*/) {
  const ClientContext* context = state.HasContext() ? &state.GetContext() : nullptr;
  const size_t number = call.function.GetExtraFunctionInfo().Cast<Entry>().number;
  auto own = duckdb::make_uniq<ThreadState>();
  own->signature = &geo::LoadGeometries().signatures()[number];
  own->evaluator =
      geo::LoadGeometries().NewEvaluator(number, [context] { return context != nullptr && context->interrupted; });
  return own;
}

// Empty without one. Longitude always comes first here, so the two names of WGS 84 are one.
std::string CrsName(const LogicalType& type) {
  if (type.id() != LogicalTypeId::GEOMETRY || !GeoType::HasCRS(type)) return "";
  const std::string& name = GeoType::GetCRS(type).GetIdentifier();
  return name == "OGC:CRS84" ? "EPSG:4326" : name;
}

// A geometry that results has the CRS of the arguments, which must not differ.
unique_ptr<duckdb::FunctionData> KeepCrs(ClientContext& /*context*/, ScalarFunction& function, Arguments& arguments) {
  std::string crs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const LogicalType& given = arguments[i]->return_type;
    const LogicalType& type = given.id() == LogicalTypeId::LIST ? duckdb::ListType::GetChildType(given) : given;
    const std::string own = CrsName(type);
    if (own.empty()) continue;
    if (!crs.empty() && own != crs)
      throw duckdb::BinderException(
          std::format("{}: the geometries are in '{:.60}' and in '{:.60}'; use ST_Transform", function.name, crs, own));
    crs = own;
    function.arguments[i] = given;
    if (function.return_type.id() == LogicalTypeId::GEOMETRY) function.return_type = type;
  }
  return nullptr;
}

// An EPSG code, or text. It becomes a constant text.
std::string CrsArgument(ClientContext& context, ScalarFunction& function, Arguments& arguments, size_t i) {
  if (arguments[i]->HasParameter()) throw duckdb::ParameterNotResolvedException();
  const duckdb::Value value =
      arguments[i]->IsFoldable() ? duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i]) : duckdb::Value();
  if (value.IsNull()) throw duckdb::BinderException(function.name + ": the CRS must be a constant");
  const std::string crs = (value.type().IsIntegral() ? "EPSG:" : "") + value.ToString();
  arguments[i] = BindConstant(crs);
  function.arguments[i] = LogicalType::VARCHAR;
  return crs;
}

// As PROJJSON, which GeoParquet needs.
unique_ptr<duckdb::FunctionData> TakeLastCrs(ClientContext& context, ScalarFunction& function, Arguments& arguments) {
  const std::string crs = CrsArgument(context, function, arguments, arguments.size() - 1);
  function.return_type = LogicalType::GEOMETRY(WithDuckDbErrors([&] { return geo::LoadProjections().ProjJson(crs); }));
  return nullptr;
}

unique_ptr<duckdb::FunctionData> BindTransform(ClientContext& context, ScalarFunction& function, Arguments& arguments) {
  if (arguments.size() == 2) {
    const LogicalType type = arguments[0]->return_type;
    if (CrsName(type).empty())
      throw duckdb::BinderException(
          "st_transform: the geometry has no CRS; give both, as in ST_Transform(g, 4326, 3857)");
    arguments.insert(arguments.begin() + 1, BindConstant(GeoType::GetCRS(type).GetDefinition()));
    function.arguments.emplace_back(LogicalType::VARCHAR);
  }
  CrsArgument(context, function, arguments, 1);
  return TakeLastCrs(context, function, arguments);
}

void GiveSrid(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  const std::string name = CrsName(arguments.data[0].GetType());
  int32_t code = 0;
  if (name.starts_with("EPSG:")) std::from_chars(name.data() + name.find(':') + 1, name.data() + name.size(), code);
  duckdb::UnaryExecutor::Execute<string_t, int32_t>(arguments.data[0], result, arguments.size(),
                                                    [&](string_t) { return code; });
}

template <size_t kAxes>
void MakePointsOf(DataChunk& arguments, size_t count, Vector& result) {
  constexpr std::array<uint32_t, 3> kTypes{1, 1001, 3001};
  const DoubleRows<kAxes> rows(arguments.data.data(), count);
  std::array<char, 5 + (kAxes * sizeof(double))> point{1};  // Little-endian.
  std::memcpy(&point[1], &kTypes[kAxes - 2], sizeof(uint32_t));
  for (size_t i = 0; i < count; ++i) {
    const auto row = rows[i];
    if (row) std::memcpy(&point[5], row->data(), sizeof(*row));
    const geo::Datum datum{.bytes = {point.data(), point.size()}};
    Store('g', row ? &datum : nullptr, i, result);
  }
}

// Those that need no GEOS.
std::vector<ScalarFunction> OwnFunctions() {
  const LogicalType geometry = LogicalType::GEOMETRY();
  std::vector<ScalarFunction> functions;
  for (const auto& [name, axes] :
       {std::pair("st_point", 2), {"st_pointz", 3}, {"st_makepoint", 2}, {"st_makepoint", 3}, {"st_makepoint", 4}})
    functions.emplace_back(name, duckdb::vector<LogicalType>(axes, LogicalType::DOUBLE), geometry, MakePoints);
  functions.push_back({"st_srid", {geometry}, LogicalType::INTEGER, GiveSrid, KeepCrs});
  const auto relabel = [](DataChunk& arguments, ExpressionState&, Vector& result) {
    result.Reinterpret(arguments.data[0]);
  };
  functions.push_back({"st_setsrid", {geometry, LogicalType::ANY}, geometry, relabel, TakeLastCrs});
  return functions;
}

}  // namespace

void MakePoints(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  constexpr std::array kMakers{MakePointsOf<2>, MakePointsOf<3>, MakePointsOf<4>};
  kMakers.at(arguments.ColumnCount() - 2)(arguments, arguments.AllConstant() ? 1 : arguments.size(), result);
  if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

duckdb::ScalarFunctionSet SpatialFunctions(const std::string& name) {
  duckdb::ScalarFunctionSet set(name);
  if (!name.starts_with("st_")) return set;
  for (const ScalarFunction& function : OwnFunctions()) {
    if (function.name == name) set.AddFunction(function);
  }
  if (set.Size() > 0) return set;
  const std::span<const geo::Signature> signatures = WithDuckDbErrors(geo::LoadGeometries).signatures();
  for (size_t number = 0; number < signatures.size(); ++number) {
    if (signatures[number].name != name) continue;
    ScalarFunction function(name, {}, TypeOf(signatures[number].result), Evaluate, KeepCrs);
    std::ranges::transform(signatures[number].arguments, std::back_inserter(function.arguments), TypeOf);
    function.init_local_state = StartThread;
    function.SetExtraFunctionInfo<Entry>(number);
    function.SetFallible();
    if (name == "st_transform") {
      function.bind = BindTransform;
      function.arguments = {LogicalType::GEOMETRY(), LogicalType::ANY};
      set.AddFunction(function);
      function.arguments.emplace_back(LogicalType::ANY);
    }
    set.AddFunction(function);
  }
  return set;
}

std::vector<std::string> SpatialFunctionNames() {
  std::vector<std::string> names;
  for (const ScalarFunction& function : OwnFunctions()) names.push_back(function.name);
  for (const geo::Signature& signature : WithDuckDbErrors(geo::LoadGeometries).signatures())
    names.emplace_back(signature.name);
  return names;
}

}  // namespace beacon
