#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "export/column.h"

namespace beacon {

struct OdvExportOptions {
  // Columns by what they are: "longitude", "latitude", "time", "depth", "key" (the station), "cruise". Those that are
  // not given are found by their standard_name or their name.
  std::map<std::string, size_t> roles;
  std::vector<size_t> meta_columns;
  std::optional<std::vector<size_t>> data_columns;                  // By default, all the others.
  std::map<size_t, std::map<std::string, std::string>> attributes;  // By column: in the place of its own.
  std::map<size_t, size_t> flags;  // By the column that they are of. Without an entry, that is `X_qc` for `X`.
  std::string qf_schema;
  std::string history;
};

// The column that has one of those roles by its standard_name or its name.
std::optional<size_t> FindColumnOfRole(std::span<const ExportColumn> columns, std::string_view role);

// A result as an ODV spreadsheet. Each row has all its station's values. Thread-safe.
class OdvExport {
 public:
  // Throws unless there is a longitude and a latitude.
  OdvExport(std::vector<ExportColumn> columns, const OdvExportOptions& options);

  const std::string& header() const { return header_; }

  // `values` has each column's value as text, and null for NULL.
  void AppendRow(std::span<const std::optional<std::string_view>> values, std::string& out) const;

 private:
  struct Cell {
    std::optional<size_t> column;
    std::string_view otherwise;
    bool is_required = false;
  };

  void Add(std::string_view label, std::string_view variable_type, Cell cell);
  void AddVariable(size_t column, bool is_of_station, const OdvExportOptions& options);
  std::optional<size_t> FlagsOf(size_t column, const OdvExportOptions& options) const;

  std::vector<ExportColumn> columns_;
  std::vector<bool> is_placed_;
  std::vector<Cell> cells_;
  std::vector<std::string> labels_;
  std::string header_;
  std::string qf_schema_;
  bool has_primary_ = false;
};

}  // namespace beacon
