#include "export/odv_export.h"

#include <algorithm>
#include <array>
#include <format>

#include "common/text.h"

namespace beacon {
namespace {

constexpr auto kRoleNames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"longitude", "longitude|lon|long"},
    {"latitude", "latitude|lat"},
    {"time", "time|yyyy-mm-ddthh:mm:ss.sss|yyyy-mm-ddthh:mm:ss|juld|date|datetime|timestamp"},
    {"depth", "depth|sea_water_pressure|pressure|pres|z"},
    {"key", "station|platform_number|cast"},
    {"cruise", "cruise"},
    {"type", "type"},
});

std::string AttributeOf(const ExportColumn& column, const std::string& name) {
  const auto found = column.attributes.find(name);
  return found == column.attributes.end() ? "" : found->second;
}

// For a label or a comment, which have no way to escape these.
std::string Plain(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
  std::ranges::replace(text, '"', '\'');
  return text;
}

std::string_view ValueTypeOf(const ExportColumn& column) {
  if (column.ticks_per_day != 0 || !IsNumeric(column.type)) return "INDEXED_TEXT";
  if (IsInteger(column.type)) return "INTEGER";
  return column.type == ElementType::kFloat32 ? "FLOAT" : "DOUBLE";
}

}  // namespace

std::optional<size_t> FindColumnOfRole(std::span<const ExportColumn> columns, std::string_view role) {
  for (const std::string_view name :
       Split(std::ranges::find(kRoleNames, role, [](const auto& entry) { return entry.first; })->second, "|")) {
    const auto found = std::ranges::find_if(columns, [&](const ExportColumn& column) {
      return (AsciiLower(column.name) == name || AttributeOf(column, "standard_name") == name) &&
             (role != "time" || column.ticks_per_day != 0);
    });
    if (found != columns.end()) return found - columns.begin();
  }
  return std::nullopt;
}

OdvExport::OdvExport(std::vector<ExportColumn> columns, const OdvExportOptions& options)
    : columns_(std::move(columns)),
      is_placed_(columns_.size()),
      qf_schema_(options.qf_schema.empty() ? "SEADATANET" : Plain(options.qf_schema)) {
  for (const auto& [column, attributes] : options.attributes) {
    for (const auto& [name, text] : attributes) columns_[column].attributes[name] = text;
  }
  const auto role = [&](const std::string& name) {
    return options.roles.contains(name) ? options.roles.at(name) : FindColumnOfRole(columns_, name);
  };
  if (!role("longitude") || !role("latitude"))
    throw Error("ODV needs a position: name its columns with LONGITUDE_COLUMN and LATITUDE_COLUMN");
  header_ = std::format(
      "//<Encoding>UTF-8</Encoding>\n//<Version>ODV Spreadsheet "
      "V4.6</Version>\n//<Software>Beacon</Software>\n//<History>{}</History>\n//\n",
      Plain(options.history));
  Add("Cruise", "METACRUISE", {role("cruise"), "unknown"});
  Add("Station", "METASTATION", {role("key"), "1"});
  Add("Type", "METATYPE", {role("type"), "*"});
  Add("yyyy-mm-ddThh:mm:ss.sss", "", {role("time")});
  Add("Longitude [degrees_east]", "METALONGITUDE", {role("longitude"), "", true});
  Add("Latitude [degrees_north]", "METALATITUDE", {role("latitude"), "", true});

  std::vector<size_t> variables = options.meta_columns;
  if (const std::optional<size_t> depth = role("depth")) variables.push_back(*depth);
  std::vector<bool> is_flag(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (const std::optional<size_t> flags = is_placed_[i] ? std::nullopt : FlagsOf(i, options)) is_flag[*flags] = true;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    // The units of a variable are in its label.
    const std::string owner = columns_[i].name.substr(0, columns_[i].name.rfind('.'));
    const bool has_owner = owner != columns_[i].name && std::ranges::count(columns_, owner, &ExportColumn::name) > 0;
    const auto in_label = [&](const char* name) {
      return columns_[i].name == owner + '.' + name &&
             !AttributeOf(*std::ranges::find(columns_, owner, &ExportColumn::name), name).empty();
    };
    const bool is_in_label = columns_[i].is_attribute && has_owner &&
                             std::ranges::any_of(std::array{"units", "comment", "qf_schema"}, in_label);
    if (!is_flag[i] && !is_in_label && !options.data_columns) variables.push_back(i);
  }
  if (options.data_columns) std::ranges::copy(*options.data_columns, std::back_inserter(variables));
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!is_placed_[variables[i]]) AddVariable(variables[i], i < options.meta_columns.size(), options);
  }
  header_ += std::format("//\n{}\n", Join(labels_, "\t"));
}

std::optional<size_t> OdvExport::FlagsOf(size_t column, const OdvExportOptions& options) const {
  if (options.flags.contains(column)) return options.flags.at(column);
  const std::string& name = columns_[column].name;
  const auto found = std::ranges::find_if(
      columns_, [&](const ExportColumn& other) { return other.name == name + "_qc" || other.name == name + "_QC"; });
  return found == columns_.end() ? std::nullopt : std::optional<size_t>(found - columns_.begin());
}

void OdvExport::Add(std::string_view label, std::string_view variable_type, Cell cell) {
  if (cell.column) is_placed_[*cell.column] = true;
  if (!variable_type.empty()) {
    const std::string_view type = cell.is_required ? ValueTypeOf(columns_[cell.column.value()]) : "INDEXED_TEXT";
    header_ += std::format(
        R"(//<MetaVariable>label="{}" var_type="{}" value_type="{}" qf_schema="{}" significant_digits="{}" comment=""</MetaVariable>)"
        "\n",
        label, variable_type, cell.is_required && type != "FLOAT" ? "DOUBLE" : type, qf_schema_,
        cell.is_required ? 4 : 0);
  }
  labels_.emplace_back(label);
  cells_.push_back(cell);
}

void OdvExport::AddVariable(size_t column, bool is_of_station, const OdvExportOptions& options) {
  const ExportColumn& variable = columns_[column];
  const std::string units = AttributeOf(variable, "units");
  const std::string label = Plain(units.empty() ? variable.name : std::format("{} [{}]", variable.name, units));
  const std::string own_schema = options.qf_schema.empty() ? Plain(AttributeOf(variable, "qf_schema")) : "";
  const std::string digits = Plain(AttributeOf(variable, "significant_digits"));
  const std::string& schema = own_schema.empty() ? qf_schema_ : own_schema;
  const std::string role =
      is_of_station ? R"(var_type="METABASIC")"
                    : std::format(R"(is_primary_variable="{}")", std::exchange(has_primary_, true) ? 'F' : 'T');
  header_ += std::format(
      R"(//<{0}>label="{1}" {2} value_type="{3}" qf_schema="{4}" significant_digits="{5}" comment="{6}"</{0}>)"
      "\n",
      is_of_station ? "MetaVariable" : "DataVariable", label, role, ValueTypeOf(variable), schema,
      digits.empty() ? std::string(IsNumeric(variable.type) && !IsInteger(variable.type) ? "4" : "0") : digits,
      Plain(AttributeOf(variable, "comment")));
  Add(label, "", {column});
  if (const std::optional<size_t> flags = FlagsOf(column, options)) Add("QV:" + schema, "", {flags});
}

void OdvExport::AppendRow(std::span<const std::optional<std::string_view>> values, std::string& out) const {
  for (const Cell& cell : cells_) {
    if (&cell != &cells_.front()) out += '\t';
    const std::optional<std::string_view> value = cell.column ? values[*cell.column] : std::nullopt;
    if (!value || value->empty()) {
      if (cell.is_required)
        throw Error("'{}' has a NULL, but every row of ODV needs a position", columns_[cell.column.value()].name);
      out += cell.otherwise;
      continue;
    }
    const ExportColumn& column = columns_[*cell.column];
    if (column.type == ElementType::kText) {
      if (value->find_first_of("\n\r") != std::string_view::npos)
        throw Error("'{}' has a line break, which ODV cannot hold", column.name);
      const bool needs_quotes =
          value->find_first_of("\t\"") != std::string_view::npos || value->starts_with("//") || Trim(*value) != *value;
      out += needs_quotes ? Quoted(*value, '"') : *value;
    } else {
      out += *value;
      if (const size_t blank = value->find(' '); blank != std::string_view::npos)
        out[out.size() - value->size() + blank] = 'T';
    }
  }
  out += '\n';
}

}  // namespace beacon
