#include "sql/arrays/arguments.h"

#include <cstdlib>
#include <filesystem>
#include <format>

#include "common/text.h"
#include "scan/share.h"
#include "sql/access/session_access.h"
#include "sql/arrays/bridge.h"
#include "sql/assigned_share.h"
#include "sql/reader_options.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::Value;

struct ReaderInfo final : duckdb::TableFunctionInfo {
  explicit ReaderInfo(const Format& format) : format(format) {}

  const Format& format;
};

std::map<std::string, ValueType> PartitionTypes(duckdb::ClientContext& context,
                                                const duckdb::TableFunctionBindInput& input) {
  std::map<std::string, ValueType> types;
  for (const auto& [name, text] : TextsByName(input, "hive_types")) {
    const LogicalType type = duckdb::TransformStringToLogicalType(text, context);
    if (!type.IsIntegral() && type != LogicalType::VARCHAR)
      throw Error("the partition column '{}' must be an integer or VARCHAR", name);
    types[name] = type.IsIntegral() ? ValueType::kInt64 : ValueType::kText;
  }
  return types;
}

const Value* Positional(const duckdb::TableFunctionBindInput& input, size_t place) {
  return input.inputs.size() > place && !input.inputs[place].IsNull() ? &input.inputs[place] : nullptr;
}

// A repository takes a branch and a snapshot before them.
size_t PlaceOfDimensions(const Format& format) { return format.is_repository ? 3 : 1; }

// `is_reader` allows the positional forms, here and below.
Revision RevisionOf(const duckdb::TableFunctionBindInput& input, bool is_reader) {
  const auto text = [&](const char* name, const Value* positional) -> std::optional<std::string> {
    const Value* named = Option(input, name);
    if (named != nullptr && positional != nullptr) throw Error("the {} is given twice", name);
    const Value* value = named != nullptr ? named : positional;
    if (value != nullptr && value->type() != LogicalType::VARCHAR) throw Error("the {} must be a string", name);
    return value != nullptr ? std::optional(value->ToString()) : std::nullopt;
  };
  Revision revision{text("branch", is_reader ? Positional(input, 1) : nullptr), text("tag", nullptr),
                    text("snapshot", is_reader ? Positional(input, 2) : nullptr)};
  if (const Value* allowed = Option(input, "virtual_chunks"))
    revision.allowed_locations = Strings(*allowed, "virtual_chunks");
  return revision;
}

TableOptions TableOptionsOf(const duckdb::TableFunctionBindInput& input, const Value* positional) {
  TableOptions options;
  for (const Value* dimensions : {positional, Option(input, "dimensions"), Option(input, "read_dimensions")}) {
    if (dimensions == nullptr) continue;
    if (options.dimensions) throw Error("the dimensions are given twice");
    options.dimensions = Strings(*dimensions, "dimensions");
  }
  if (const Value* decode = Option(input, "decode")) options.decoding.decode = decode->GetValue<bool>();
  if (const Value* valid_range = Option(input, "valid_range"))
    options.decoding.valid_range = valid_range->GetValue<bool>();
  options.units = TextsByName(input, "units");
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

duckdb::named_parameter_type_map_t DecodingOptions(bool for_repositories) {
  duckdb::named_parameter_type_map_t options{{"dimensions", LogicalType::ANY},
                                             {"decode", LogicalType::BOOLEAN},
                                             {"units", LogicalType::ANY},
                                             {"valid_range", LogicalType::BOOLEAN}};
  for (const char* name : {"branch", "tag", "snapshot", "virtual_chunks"}) {
    if (for_repositories) options[name] = LogicalType::ANY;
  }
  return options;
}

Source SourceOfReader(duckdb::ClientContext& context, const Format& format,
                      const duckdb::TableFunctionBindInput& input) {
  Source source = SourceOfPaths(context, input.inputs[0]);
  source.format = &format;
  source.options = TableOptionsOf(input, Positional(input, PlaceOfDimensions(format)));
  if (format.is_repository) source.revision = RevisionOf(input, true);
  source.nearest = TextsByName(input, "nearest");
  source.uses_netcdf_c = UsesNetcdfC(format, input);
  source.partition_types = PartitionTypes(context, input);
  source.skips_unreadable = SkipsUnreadable(input);
  if (const std::string* record = AssignedShare::Of(context)) {
    source.share = std::make_shared<Share>(Share::Decode(*record));
    if (format.is_repository)
      source.revision = {.snapshot = source.share->snapshot, .allowed_locations = source.revision.allowed_locations};
    source.index = {};  // Many processes would each write a part of one shard.
  }
  return source;
}

BoundCollection OpenOnce(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input,
                         std::string_view name, const std::function<Source()>& source) {
  const OwnerScope scope(context, input);
  std::string key = scope.KeyPrefix() + KeyOf(name, input);
  auto& collections = StatementState::Of(context).collections;
  if (!collections.contains(key)) {
    ContextRuntime runtime(context);
    collections.emplace(key, std::make_shared<const Collection>(source(), runtime));
  }
  return {key, collections.at(key)};
}

}  // namespace

duckdb::TableFunctionSet WithReaderArguments(duckdb::TableFunction function, const Format& format) {
  function.function_info = duckdb::make_shared_ptr<ReaderInfo>(format);
  function.named_parameters = DecodingOptions(format.is_repository);
  function.named_parameters.insert({{"read_dimensions", LogicalType::ANY},
                                    {"on_error", LogicalType::VARCHAR},
                                    {"hive_types", LogicalType::ANY},
                                    {"nearest", LogicalType::ANY}});
  if (!format.own_reader_variable.empty()) function.named_parameters["use_rust_reader"] = LogicalType::BOOLEAN;
  duckdb::TableFunctionSet set(function.name);
  for (size_t count = 1; count <= PlaceOfDimensions(format) + 1; ++count) {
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
  return OpenOnce(context, input, format.name, [&] { return SourceOfReader(context, format, input); });
}

duckdb::named_parameter_type_map_t OptionsOfAnyFormat() {
  duckdb::named_parameter_type_map_t options = DecodingOptions(true);
  options["format"] = LogicalType::VARCHAR;
  return options;
}

Source SourceAt(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input, size_t place) {
  Source source = SourceOfPaths(context, input.inputs.at(place));
  source.options = TableOptionsOf(input, nullptr);
  source.revision = RevisionOf(input, false);
  const Value* name = Option(input, "format");
  if (name == nullptr) return source;
  const auto found = std::ranges::find(Formats(), AsciiLower(name->ToString()), &Format::name);
  if (found == Formats().end()) throw Error("'{}' is not a format of arrays", name->ToString());
  source.format = &*found;
  return source;
}

BoundCollection BindCollectionAt(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input,
                                 size_t place) {
  return OpenOnce(context, input, input.table_function.name, [&] { return SourceAt(context, input, place); });
}

}  // namespace beacon
