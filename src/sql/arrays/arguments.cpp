#include "sql/arrays/arguments.h"

#include <cstdlib>
#include <format>

#include "common/text.h"
#include "sql/arrays/bridge.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

struct ReaderInfo final : duckdb::TableFunctionInfo {
  explicit ReaderInfo(const Format& format) : format(format) {}

  const Format& format;
};

std::vector<std::string> Strings(const Value& argument, std::string_view what) {
  const bool is_list = argument.type().id() == duckdb::LogicalTypeId::LIST && !argument.IsNull();
  std::vector<std::string> strings;
  for (const Value& value : is_list ? duckdb::ListValue::GetChildren(argument) : duckdb::vector<Value>{argument}) {
    if (value.IsNull() || value.type().id() != duckdb::LogicalTypeId::VARCHAR) {
      throw Error("{} must be a string or a list of strings, not {}", what, argument.ToSQLString());
    }
    strings.push_back(duckdb::StringValue::Get(value));
  }
  return strings;
}

// NULL stands for an option that is not given.
const Value* Option(const duckdb::TableFunctionBindInput& input, const std::string& name) {
  const auto found = input.named_parameters.find(name);
  return found == input.named_parameters.end() || found->second.IsNull() ? nullptr : &found->second;
}

TableOptions TableOptionsOf(const duckdb::TableFunctionBindInput& input) {
  TableOptions options;
  const Value* positional = input.inputs.size() > 1 && !input.inputs[1].IsNull() ? &input.inputs[1] : nullptr;
  for (const Value* dimensions : {positional, Option(input, "dimensions"), Option(input, "read_dimensions")}) {
    if (dimensions == nullptr) continue;
    if (options.dimensions) throw Error("the dimensions are given twice");
    options.dimensions = Strings(*dimensions, "dimensions");
  }
  if (const Value* decode = Option(input, "decode")) options.decoding.decode = decode->GetValue<bool>();
  if (const Value* valid_range = Option(input, "valid_range"))
    options.decoding.valid_range = valid_range->GetValue<bool>();
  return options;
}

// The names are the original Beacon's, whose own reader is written in Rust.
bool UsesNetcdfC(const Format& format, const duckdb::TableFunctionBindInput& input) {
  if (format.own_reader_variable.empty()) return false;
  if (const Value* option = Option(input, "use_rust_reader")) return !option->GetValue<bool>();
  const char* text = std::getenv(std::string(format.own_reader_variable).c_str());
  if (text == nullptr || *text == '\0') return false;
  Value setting(ToValidUtf8(text));
  if (!setting.DefaultTryCastAs(LogicalType::BOOLEAN))
    throw Error("{} must be true or false", format.own_reader_variable);
  return !setting.GetValue<bool>();
}

std::string KeyOf(const Format& format, const duckdb::TableFunctionBindInput& input) {
  std::string key(format.name);
  for (const Value& argument : input.inputs) key += ", " + argument.ToSQLString();
  const std::map<std::string, Value> options(input.named_parameters.begin(), input.named_parameters.end());
  for (const auto& [name, value] : options) key += std::format(", {} => {}", name, value.ToSQLString());
  return key;
}

}  // namespace

duckdb::TableFunctionSet WithReaderArguments(duckdb::TableFunction function, const Format& format) {
  function.function_info = duckdb::make_shared_ptr<ReaderInfo>(format);
  function.named_parameters = {{"dimensions", LogicalType::ANY},
                               {"read_dimensions", LogicalType::ANY},
                               {"decode", LogicalType::BOOLEAN},
                               {"valid_range", LogicalType::BOOLEAN}};
  if (!format.own_reader_variable.empty()) function.named_parameters["use_rust_reader"] = LogicalType::BOOLEAN;
  duckdb::TableFunctionSet set(function.name);
  for (size_t count = 1; count <= 2; ++count) {
    function.arguments.assign(count, LogicalType::ANY);
    set.AddFunction(function);
  }
  return set;
}

Source SourceOfPaths(duckdb::ClientContext& context, const Value& argument) {
  return {.store = StatementState::Of(context).store(), .paths = Strings(argument, "the path")};
}

BoundCollection BindCollection(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input) {
  const Format& format = input.info->Cast<ReaderInfo>().format;
  std::string key = KeyOf(format, input);
  auto& collections = StatementState::Of(context).collections;
  if (!collections.contains(key)) {
    Source source = SourceOfPaths(context, input.inputs[0]);
    source.format = &format;
    source.options = TableOptionsOf(input);
    source.uses_netcdf_c = UsesNetcdfC(format, input);
    ContextRuntime runtime(context);
    collections.emplace(key, std::make_shared<const Collection>(std::move(source), runtime));
  }
  return {key, collections.at(key)};
}

}  // namespace beacon
