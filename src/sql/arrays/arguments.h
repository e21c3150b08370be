#pragma once

#include <memory>
#include <string>

#include "duckdb/function/function_set.hpp"
#include "duckdb/function/table_function.hpp"
#include "formats/format.h"
#include "scan/collection.h"

// The arguments that every array reader takes: (paths[, dimensions], options...).
namespace beacon {

// `function` with each form of those arguments, for files of `format`.
duckdb::TableFunctionSet WithReaderArguments(duckdb::TableFunction function, const Format& format);

// A source of the paths in `argument`: one string, or a list of them.
Source SourceOfPaths(duckdb::ClientContext& context, const duckdb::Value& argument);

// A source of the datasets of every format under the first argument, or without one, under the root.
Source SourceOfArchive(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input);

// `function` with any number of its leading arguments.
duckdb::TableFunctionSet WithOptionalArguments(duckdb::TableFunction function);

inline constexpr const char* kIndexFolderSetting = "beacon_index_folder";
inline constexpr const char* kIndexSizeSetting = "beacon_index_max_bytes";

struct BoundCollection {
  std::string key;
  std::shared_ptr<const Collection> collection;
};

// The collection that the arguments describe. It is opened once a statement.
BoundCollection BindCollection(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input);

// For a function that takes paths of any array format, and the options that say how to read them.
duckdb::named_parameter_type_map_t OptionsOfAnyFormat();
Source SourceAt(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input, size_t place);
BoundCollection BindCollectionAt(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input,
                                 size_t place);

}  // namespace beacon
