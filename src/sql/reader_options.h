#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "duckdb/function/table_function.hpp"

// The arguments that readers of all formats share.
namespace beacon {

// One string, or a list of them. `what` is for the message.
std::vector<std::string> Strings(const duckdb::Value& argument, std::string_view what);

// Null if it is not given, or is NULL.
const duckdb::Value* Option(const duckdb::TableFunctionBindInput& input, const std::string& name);

// `units => {'temp': 'degC'}`, and the like.
std::map<std::string, std::string> TextsByName(const duckdb::TableFunctionBindInput& input, const std::string& option);

bool SkipsUnreadable(const duckdb::TableFunctionBindInput& input);

// Equal only for calls with equal arguments.
std::string KeyOf(std::string_view format, const duckdb::TableFunctionBindInput& input);

}  // namespace beacon
