#include "sql/dialect/dialect.h"

#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/function/table/read_csv.hpp"

namespace beacon {
namespace {

using duckdb::LogicalType;

// read_csv(paths, delimiter[, infer_records]), whose files have a header unless `header` says otherwise.
duckdb::unique_ptr<duckdb::FunctionData> BindPositionalCsv(duckdb::ClientContext& context,
                                                           duckdb::TableFunctionBindInput& input,
                                                           duckdb::vector<LogicalType>& types,
                                                           duckdb::vector<std::string>& names) {
  input.named_parameters.emplace("header", duckdb::Value::BOOLEAN(true));
  input.named_parameters["delim"] = input.inputs[1];
  if (input.inputs.size() > 2) input.named_parameters["sample_size"] = input.inputs[2];
  return duckdb::ReadCSVTableFunction::GetFunction().bind(context, input, types, names);
}

void AddPositionalCsv(duckdb::ExtensionLoader& loader) {
  duckdb::TableFunctionSet& overloads = loader.GetTableFunction("read_csv").functions;
  for (size_t i = 0, count = overloads.Size(); i < count; ++i) {
    duckdb::TableFunction function = overloads.functions[i];
    function.bind = BindPositionalCsv;
    for (const auto argument : {LogicalType::VARCHAR, LogicalType::BIGINT}) {
      function.arguments.emplace_back(argument);
      overloads.AddFunction(function);
    }
  }
}

}  // namespace

void RegisterDialect(duckdb::ExtensionLoader& loader) {
  RegisterArrowCast(loader);
  RegisterTimeFunctions(loader);
  RegisterTextFunctions(loader);
  RegisterMacros(loader);
  AddPositionalCsv(loader);
}

}  // namespace beacon
