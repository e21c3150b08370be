#include <span>

#include "duckdb/common/vector_operations/binary_executor.hpp"
#include "duckdb/function/scalar_function.hpp"
#include "sql/dialect/dialect.h"

namespace beacon {
namespace {

using duckdb::ListVector;
using duckdb::LogicalType;

// By the count of edges that a ray to the east crosses. A point on an edge is not within.
bool IsWithin(double x, double y, std::span<const duckdb::list_entry_t> rings, const double* coordinates) {
  bool is_inside = false;
  for (const duckdb::list_entry_t& ring : rings) {
    const double* points = coordinates + ring.offset;
    const size_t count = ring.length / 2;
    for (size_t i = 0, previous = count - 1; i < count; previous = i++) {
      const double x0 = points[2 * previous] - x;
      const double y0 = points[(2 * previous) + 1] - y;
      const double x1 = points[2 * i] - x;
      const double y1 = points[(2 * i) + 1] - y;
      const double side = (x0 * y1) - (x1 * y0);
      if (side == 0 && x0 * x1 <= 0 && y0 * y1 <= 0) return false;
      if ((y0 > 0) != (y1 > 0) && (side > 0) == (y1 > y0)) is_inside = !is_inside;
    }
  }
  return is_inside;
}

void WithinRings(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  duckdb::Vector& polygon = arguments.data[2];
  if (arguments.size() > 1 && polygon.GetVectorType() != duckdb::VectorType::CONSTANT_VECTOR)
    throw duckdb::InvalidInputException("the rings must be a constant");
  duckdb::Vector own(polygon.GetValue(0));
  duckdb::Vector& rings = ListVector::GetEntry(own);
  duckdb::Vector& coordinates = ListVector::GetEntry(rings);
  if (duckdb::ConstantVector::IsNull(own) || !duckdb::FlatVector::Validity(rings).AllValid() ||
      !duckdb::FlatVector::Validity(coordinates).AllValid())
    throw duckdb::InvalidInputException("the rings cannot have NULLs");
  const std::span entries(duckdb::FlatVector::GetData<duckdb::list_entry_t>(rings), ListVector::GetListSize(own));
  duckdb::BinaryExecutor::Execute<double, double, bool>(
      arguments.data[0], arguments.data[1], result, arguments.size(),
      [&](double x, double y) { return IsWithin(x, y, entries, duckdb::FlatVector::GetData<double>(coordinates)); });
}

}  // namespace

void RegisterPolygonFilter(duckdb::ExtensionLoader& loader) {
  const LogicalType number = LogicalType::DOUBLE;
  loader.RegisterFunction(duckdb::ScalarFunction("beacon_within_rings",
                                                 {number, number, LogicalType::LIST(LogicalType::LIST(number))},
                                                 LogicalType::BOOLEAN, WithinRings));
}

}  // namespace beacon
