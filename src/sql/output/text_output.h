#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace beacon {

enum class TextFormat : uint8_t {
  kCsv,      // RFC 4180 with a header, and LF line ends.
  kJson,     // One array of objects a result, one row a line.
  kDisplay,  // For laying out: cells between tabs, one row a line, no header, control characters escaped.
};

struct ResultColumn {
  std::string name;
  std::string type;
  bool is_number = false;
};

// Receives the results of a script, on the thread that runs it. What it throws stops the script.
class TextSink {
 public:
  virtual ~TextSink() = default;

  // Not called for a statement that fails before its first row.
  // A plan (the result of EXPLAIN) in kDisplay is plain lines, not cells.
  virtual void Begin(const std::vector<ResultColumn>& columns, bool is_plan) = 0;

  // In kDisplay, `text` is whole rows.
  virtual void Write(std::string_view text) = 0;

  // Not called for a statement that fails.
  virtual void End() = 0;
};

// Appends `text` with C escapes for all that could drive a terminal or reorder a line.
void AppendPrintable(std::string_view text, std::string& out);

// The same for text of several lines, whose line feeds and tabs stay.
std::string PrintableLines(std::string_view text);

}  // namespace beacon
