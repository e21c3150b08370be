#pragma once

// What one Beacon tells another about a result, beyond Arrow's types.
namespace beacon {

// A request with this header is answered with kExactTypeKey in the metadata of each field. Its value is the SQL type.
inline constexpr const char* kExactTypesHeader = "x-beacon-exact-types";
inline constexpr const char* kExactTypeKey = "beacon:type";

// A request with this header can be watched under that name, and its fields have kUnitsKey where the units are known.
inline constexpr const char* kWatchHeader = "x-beacon-watch";
inline constexpr const char* kUnitsKey = "beacon:units";

// In the metadata of the schema: the notices up to the first rows, one a line.
inline constexpr const char* kNoticesKey = "beacon:notices";

// An IPC stream that fails ends in half a message, which has this and then the cause.
inline constexpr const char* kBrokenStreamMark = "\nbeacon: the query failed: ";

}  // namespace beacon
