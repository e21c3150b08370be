#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duckdb/function/scalar/strftime_format.hpp"

// The original's time formats are those of Rust's chrono: C's strftime, with %f, %.f, %.3f and %3f for fractions.
namespace beacon {

std::string FormatChrono(duckdb::timestamp_t time, std::string_view format);

class ChronoParser {
 public:
  explicit ChronoParser(std::string_view format);

  // In UTC, to the microsecond. Empty if `text` does not have the format.
  std::optional<duckdb::timestamp_t> Parse(duckdb::string_t text) const;

 private:
  std::vector<duckdb::StrpTimeFormat> alternatives_;
};

}  // namespace beacon
