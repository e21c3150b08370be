#include <cfloat>

#include "duckdb/common/vector_operations/ternary_executor.hpp"
#include "geo/sphere.h"
#include "sql/science/doubles.h"
#include "sql/science/science.h"

namespace beacon {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::LogicalType;
using duckdb::Vector;

// An edge such as 20.1 includes the float that is nearest to it.
template <typename T>
void LonBetween(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  duckdb::TernaryExecutor::Execute<T, double, double, bool>(
      arguments.data[0], arguments.data[1], arguments.data[2], result, arguments.size(),
      [](T lon, double west, double east) {
        return geo::Arc(west, east)
            .Contains(lon, (std::abs(lon) * std::numeric_limits<T>::epsilon() / 2) + (720 * DBL_EPSILON));
      });
}

double Distance(double lon1, double lat1, double lon2, double lat2) {
  return std::abs(lat1) <= 90 && std::abs(lat2) <= 90 ? geo::GreatCircleDistance(lon1, lat1, lon2, lat2) : NAN;
}

// TEOS-10's z_from_p, with its sign turned: the enthalpy of the standard ocean at 0 degrees C, by the 75-term
// polynomial, against gravity that grows with depth.
double DepthOfPressure(double decibars, double lat) {
  constexpr std::array kEnthalpy{2.8019291329e-10,      -2.1078768810e-9,     -5.988108894465758e-9,
                                 -1.664294869986011e-7, 2.376909655387404e-6, -2.252956605630465e-5,
                                 9.726613854843870e-4};
  constexpr double kGravityGradient = 2.26e-7;
  double enthalpy = 0;
  for (const double coefficient : kEnthalpy) enthalpy = (enthalpy + coefficient) * decibars * 1e-4;
  enthalpy *= 1e8;
  const double sine = std::abs(lat) <= 90 ? std::sin(lat * geo::kRadians) : NAN;
  const double gravity = 9.780327 * (1 + ((5.2792e-3 + (2.32e-5 * sine * sine)) * sine * sine));
  return 2 * enthalpy / (gravity + std::sqrt((gravity * gravity) + (2 * kGravityGradient * gravity * enthalpy)));
}

// NaN becomes NULL.
template <size_t kCount, auto kFunction>
duckdb::ScalarFunction OfDoubles(const char* name) {
  const auto run = [](DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
    const size_t count = arguments.AllConstant() ? 1 : arguments.size();
    const DoubleRows<kCount> rows(arguments.data.data(), count);
    auto* values = duckdb::FlatVector::GetData<double>(result);
    for (size_t i = 0; i < count; ++i) {
      const auto row = rows[i];
      values[i] = row ? std::apply(kFunction, *row) : NAN;
      if (std::isnan(values[i])) duckdb::FlatVector::SetNull(result, i, true);
    }
    if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  };
  return {name, duckdb::vector<LogicalType>(kCount, LogicalType::DOUBLE), LogicalType::DOUBLE, run};
}

}  // namespace

void RegisterScienceScalars(duckdb::ExtensionLoader& loader) {
  const LogicalType number = LogicalType::DOUBLE;
  duckdb::ScalarFunctionSet between("lon_between");
  between.AddFunction({{LogicalType::FLOAT, number, number}, LogicalType::BOOLEAN, LonBetween<float>});
  between.AddFunction({{number, number, number}, LogicalType::BOOLEAN, LonBetween<double>});
  loader.RegisterFunction(std::move(between));
  loader.RegisterFunction(OfDoubles<1, geo::Lon180>("lon180"));
  loader.RegisterFunction(OfDoubles<1, geo::Lon360>("lon360"));
  loader.RegisterFunction(OfDoubles<4, Distance>("great_circle_distance"));
  loader.RegisterFunction(OfDoubles<2, DepthOfPressure>("pressure_to_depth_teos_10"));
}

}  // namespace beacon
