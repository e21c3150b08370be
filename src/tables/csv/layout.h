#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tables/text/survey.h"
#include "tables/text/text_stream.h"

namespace beacon {

struct CsvOptions : TextOptions {
  std::optional<bool> has_header;
  std::optional<uint64_t> skipped_lines;
  bool is_all_text = false;
  std::vector<std::string> null_texts{""};
  // Kinds that the user has given, by column name.
  std::vector<std::pair<std::string, CellKind>> kinds;
};

// How one CSV file is written.
struct CsvLayout {
  char delimiter = ',';
  std::string line_end = "\n";  // Empty where it varies, or is a lone carriage return.
  bool has_spaces_after_delimiters = false;
  uint64_t data_offset = 0;
  std::vector<TextColumn> columns;  // One without a name is only padding.
  bool is_all_sampled = false;
  std::vector<std::string> notices;
};

// Finds the delimiter, the header below any title, and the columns' kinds. Its errors leave the path to the caller.
CsvLayout FindCsvLayout(TextStream stream, const CsvOptions& options);

// Reads the whole file for its first row that is malformed, or has a cell that does not fit one of `columns`, which are
// as many as the layout's. Returns the line and the cause, or "" if there is none.
std::string FindCsvFault(TextStream stream, const CsvLayout& layout, const CsvOptions& options,
                         const std::vector<TextColumn>& columns);

}  // namespace beacon
