#include "sql/readers.h"

#include <map>

#include "common/error.h"
#include "common/text.h"
#include "duckdb/common/string_util.hpp"
#include "formats/format.h"
#include "tables/row_format.h"

namespace beacon {

std::string ReaderOfFormat(const std::string& format) {
  std::map<std::string, std::string> readers{
      {"nc", "read_netcdf"},   {"h5", "read_hdf5"},         {"geotiff", "read_tiff"},       {"ipc", "read_arrow"},
      {"delta", "read_delta"}, {"iceberg", "read_iceberg"}, {"odv_ascii", "read_odv_ascii"}};
  for (const Format& known : Formats()) readers.emplace(known.name, std::format("read_{}", known.name));
  for (const RowFormat& known : RowFormats()) readers.emplace(known.name, known.function);
  if (readers.contains(format)) return readers.at(format);
  std::vector<std::string> names;
  names.reserve(readers.size());
  for (const auto& [name, reader] : readers) names.push_back(duckdb::StringUtil::Upper(name));
  throw Error("there is no format '{}'; the formats are: {}", format, Join(names, ", "));
}

std::string ReaderOfPath(const std::string& path) {
  if (const Format* format = FormatOfPath(path)) return std::format("read_{}", format->name);
  const RowFormat* format = RowFormatOfPath(path);
  return format != nullptr ? std::string(format->function) : "";
}

}  // namespace beacon
