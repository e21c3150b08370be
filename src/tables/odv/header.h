#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tables/text/records.h"
#include "tables/text/survey.h"

// The spreadsheet format of Ocean Data View: comments that start with //, a line of labels, and a row for each sample.
namespace beacon {

inline constexpr std::string_view kOdvTimeLabel = "yyyy-mm-ddThh:mm:ss.sss";

enum class OdvRole : uint8_t {
  kSample,
  kStationName,   // Cruise or Station.
  kStationPlace,  // Its time or position.
  kStationOther,
};

struct OdvColumn : TextColumn {
  OdvRole role = OdvRole::kSample;
  bool is_float32 = false;
  bool is_flag = false;
  std::string units;
  std::string qf_schema;
  std::string comment;
  std::vector<double> missing_numbers;
  // Of a time that the file spreads over several cells: each with the character to put before it.
  std::vector<std::pair<char, size_t>> parts;
};

struct OdvHeader {
  char delimiter = '\t';
  bool ends_lines_with_return = false;
  size_t cell_count = 0;
  std::vector<OdvColumn> columns;  // One for each cell, then any made of parts. One without a name is only padding.
  std::vector<std::string> missing_words;
  uint64_t data_offset = 0;
  uint64_t first_data_line = 1;
  std::vector<std::string> notices;
};

// Reads the labels and declarations, and samples the rows for the rest. Its errors leave the path to the caller.
OdvHeader ReadOdvHeader(TextStream stream, const TextOptions& options);

inline bool IsOdvComment(std::string_view line) { return line.starts_with("//") || line.starts_with("\"//<"); }

}  // namespace beacon
