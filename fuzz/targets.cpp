#include "targets.h"

#include <cstdlib>
#include <functional>

#include "cf/time_axis.h"
#include "cf/units.h"
#include "common/text.h"
#include "lake/avro.h"
#include "server/json_query/output_format.h"
#include "server/json_query/query_sql.h"
#include "sql/observer.h"

namespace beacon::fuzz {
namespace {

void Walk(const lake::Avro& value, size_t& budget) {
  if (budget == 0) return;
  --budget;
  try {
    value.Canonical();
    for (const lake::Avro& part : value.Parts()) Walk(part, budget);
  } catch (const Error&) {
    return;
  }
}

void ReadAvro(std::string_view input) {
  const lake::AvroFile file{Buffer(AsBytes(input))};
  size_t budget = 2000;
  for (const lake::Avro& value : file.values()) Walk(value, budget);
}

// Lines of units, other units, a calendar and a number.
void ReadUnits(std::string_view input) {
  std::vector<std::string_view> lines = Split(input, "\n");
  lines.resize(4, "standard");
  CompareUnits(lines[0], lines[1]);
  UnitConversion(lines[0], lines[1]);
  const std::optional<TimeUnits> units = ParseTimeUnits(lines[0]);
  if (!units) return;
  const TimeAxis axis(*units, lines[2]);
  const int64_t ticks = axis.Ticks(std::strtod(std::string(lines[3]).c_str(), nullptr));
  if (axis.type() == ValueType::kModelTime) axis.ModelText(ticks);
  axis.MicrosecondsAt(lines[1]);
}

void ReadJsonQuery(std::string_view input) {
  const server::Json body = server::Members::Parse(std::string(input));
  server::Members members(body, "the query");
  server::OutputFormat::Of(members.Find({"output"}));
  server::QuerySql(members, "default");
}

using Target = std::function<void(std::string_view)>;

Target OfArrays(std::string_view format) {
  return [format](std::string_view input) { ReadArrays(format, FilesOf(input)); };
}

Target OfQuery(const std::string& source) {
  return [source](std::string_view input) { RunQuery("FROM " + source, FilesOf(input)); };
}

Target ChosenTarget() {
  const std::map<std::string, Target> targets{{"netcdf", OfArrays("netcdf")},
                                              {"hdf5", OfArrays("hdf5")},
                                              {"zarr", OfArrays("zarr")},
                                              {"icechunk", OfArrays("icechunk")},
                                              {"atlas", OfArrays("atlas")},
                                              {"bbf", OfArrays("bbf")},
                                              {"delta", OfQuery("read_delta('input')")},
                                              {"odv", OfQuery("read_odv_ascii('input')")},
                                              {"avro", ReadAvro},
                                              {"units", ReadUnits},
                                              {"statements", RunStatement},
                                              {"json", ReadJsonQuery}};
  const char* name = std::getenv("BEACON_FUZZ_TARGET");
  return targets.at(name != nullptr ? name : "");
}

}  // namespace

Files FilesOf(std::string_view input) {
  constexpr std::string_view kMark = "\n@@file ";
  Files files;
  for (size_t start = input.find(kMark); start != std::string_view::npos;) {
    const size_t end = input.find(kMark, start + kMark.size());
    const std::string_view part = input.substr(0, end).substr(start + kMark.size());
    const size_t line = part.find('\n');
    const std::string_view name = part.substr(0, line);
    const bool is_plain = name.starts_with("input") && name.find("..") == std::string_view::npos && IsAscii(name);
    if (line != std::string_view::npos && is_plain) files.emplace(name, part.substr(line + 1));
    start = end;
  }
  return files;
}

}  // namespace beacon::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const beacon::fuzz::Target target = beacon::fuzz::ChosenTarget();
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const beacon::Error& error) {
    if (beacon::CauseOf(error) == std::errc::state_not_recoverable) throw;
  }
  return 0;
}

// UDUNITS loses a word when it cannot parse a unit.
extern "C" const char* __lsan_default_suppressions() { return "leak:libudunits2"; }
