#include "sql/reader_options.h"

#include "common/error.h"
#include "common/text.h"
#include "sql/names/case_marks.h"

namespace beacon {

using duckdb::LogicalTypeId;
using duckdb::Value;

std::vector<std::string> Strings(const Value& argument, std::string_view what) {
  const bool is_list = argument.type().id() == LogicalTypeId::LIST && !argument.IsNull();
  std::vector<std::string> strings;
  for (const Value& value : is_list ? duckdb::ListValue::GetChildren(argument) : duckdb::vector<Value>{argument}) {
    if (value.IsNull() || value.type().id() != LogicalTypeId::VARCHAR) {
      throw Error("{} must be a string or a list of strings, not {}", what, argument.ToSQLString());
    }
    strings.push_back(duckdb::StringValue::Get(value));
  }
  return strings;
}

const Value* Option(const duckdb::TableFunctionBindInput& input, const std::string& name) {
  const auto found = input.named_parameters.find(name);
  return found == input.named_parameters.end() || found->second.IsNull() ? nullptr : &found->second;
}

std::map<std::string, std::string> TextsByName(const duckdb::TableFunctionBindInput& input, const std::string& option) {
  std::map<std::string, std::string> texts;
  const Value* argument = Option(input, option);
  if (argument == nullptr) return texts;
  const auto add = [&](const std::string& name, const Value& text) {
    if (text.IsNull()) throw Error("{} has NULL for '{}'", option, name);
    texts[WithoutMarks(name)] = text.ToString();
  };
  if (argument->type().id() == LogicalTypeId::STRUCT) {
    const auto& values = duckdb::StructValue::GetChildren(*argument);
    for (size_t i = 0; i < values.size(); ++i) add(duckdb::StructType::GetChildName(argument->type(), i), values[i]);
  } else if (argument->type().id() == LogicalTypeId::MAP) {
    for (const Value& entry : duckdb::MapValue::GetChildren(*argument)) {
      add(duckdb::StructValue::GetChildren(entry)[0].ToString(), duckdb::StructValue::GetChildren(entry)[1]);
    }
  } else {
    throw Error("{} must be like {{'column': 'text'}}, not {}", option, argument->ToSQLString());
  }
  return texts;
}

bool SkipsUnreadable(const duckdb::TableFunctionBindInput& input) {
  const Value* option = Option(input, "on_error");
  const std::string choice = option != nullptr ? AsciiLower(option->ToString()) : "error";
  if (choice != "skip" && choice != "error") throw Error("on_error must be 'error' or 'skip', not '{}'", choice);
  return choice == "skip";
}

std::string KeyOf(std::string_view format, const duckdb::TableFunctionBindInput& input) {
  std::string key(format);
  for (const Value& argument : input.inputs) key += ", " + argument.ToSQLString();
  const std::map<std::string, Value> options(input.named_parameters.begin(), input.named_parameters.end());
  for (const auto& [name, value] : options) key += std::format(", {} => {}", name, value.ToSQLString());
  return key;
}

}  // namespace beacon
