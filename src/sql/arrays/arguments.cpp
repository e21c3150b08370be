#include "sql/arrays/arguments.h"

#include <cstdlib>
#include <filesystem>
#include <format>

#include "common/text.h"
#include "sql/arrays/bridge.h"
#include "sql/names/case_marks.h"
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

std::map<std::string, std::string> UnitsOf(const Value& argument) {
  std::map<std::string, std::string> units;
  const auto add = [&](const std::string& variable, const Value& unit) {
    units[WithoutMarks(variable)] = Strings(unit.DefaultCastAs(LogicalType::VARCHAR), "a unit").at(0);
  };
  if (argument.type().id() == duckdb::LogicalTypeId::STRUCT) {
    const auto& values = duckdb::StructValue::GetChildren(argument);
    for (size_t i = 0; i < values.size(); ++i) add(duckdb::StructType::GetChildName(argument.type(), i), values[i]);
  } else if (argument.type().id() == duckdb::LogicalTypeId::MAP) {
    for (const Value& entry : duckdb::MapValue::GetChildren(argument)) {
      add(duckdb::StructValue::GetChildren(entry)[0].ToString(), duckdb::StructValue::GetChildren(entry)[1]);
    }
  } else {
    throw Error("units must be like {{'temp': 'degC'}}, not {}", argument.ToSQLString());
  }
  return units;
}

bool SkipsUnreadable(const duckdb::TableFunctionBindInput& input) {
  const Value* option = Option(input, "on_error");
  const std::string choice = option != nullptr ? AsciiLower(option->ToString()) : "error";
  if (choice != "skip" && choice != "error") throw Error("on_error must be 'error' or 'skip', not '{}'", choice);
  return choice == "skip";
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
  if (const Value* units = Option(input, "units")) options.units = UnitsOf(*units);
  if (!options.units.empty() && !options.decoding.decode)
    throw Error("stored values cannot be converted: pass units or decode => false, not both");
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
  function.named_parameters = {{"dimensions", LogicalType::ANY}, {"read_dimensions", LogicalType::ANY},
                               {"decode", LogicalType::BOOLEAN}, {"on_error", LogicalType::VARCHAR},
                               {"units", LogicalType::ANY},      {"valid_range", LogicalType::BOOLEAN}};
  if (!format.own_reader_variable.empty()) function.named_parameters["use_rust_reader"] = LogicalType::BOOLEAN;
  duckdb::TableFunctionSet set(function.name);
  for (size_t count = 1; count <= 2; ++count) {
    function.arguments.assign(count, LogicalType::ANY);
    set.AddFunction(function);
  }
  return set;
}

Source SourceOfPaths(duckdb::ClientContext& context, const Value& argument) {
  Source source{.store = StatementState::Of(context).store(), .paths = Strings(argument, "the path")};
  Value setting;
  if (context.TryGetCurrentSetting(kIndexFolderSetting, setting) && !setting.IsNull() && !setting.ToString().empty()) {
    source.index.folder = std::filesystem::absolute(setting.ToString());
  }
  if (context.TryGetCurrentSetting(kIndexSizeSetting, setting) && !setting.IsNull())
    source.index.max_bytes = setting.GetValue<uint64_t>();
  return source;
}

Source SourceOfArchive(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input) {
  const bool is_root = input.inputs.empty() || input.inputs[0].IsNull() || input.inputs[0].ToString().empty();
  Source source = SourceOfPaths(context, is_root ? Value(".") : input.inputs[0]);
  source.lists_known_formats = true;
  return source;
}

duckdb::TableFunctionSet WithOptionalArguments(duckdb::TableFunction function) {
  duckdb::TableFunctionSet set(function.name);
  for (set.AddFunction(function); !function.arguments.empty(); set.AddFunction(function)) function.arguments.pop_back();
  return set;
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
    source.skips_unreadable = SkipsUnreadable(input);
    ContextRuntime runtime(context);
    collections.emplace(key, std::make_shared<const Collection>(std::move(source), runtime));
  }
  return {key, collections.at(key)};
}

}  // namespace beacon
