#include "lake/range.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "array/codecs/byte_reader.h"
#include "duckdb/planner/filter/list.hpp"

namespace beacon::lake {
namespace {

using duckdb::ExpressionType;
using duckdb::LogicalTypeId;
using duckdb::TableFilterType;
using duckdb::Value;

bool IsNan(const Value& value) {
  return !value.IsNull() && value.type().IsFloating() && std::isnan(value.GetValue<double>());
}

// MurmurHash3 for x86, of 32 bits, with seed 0.
uint32_t Murmur3(Bytes bytes) {
  uint32_t hash = 0;
  for (size_t start = 0; start < bytes.size(); start += 4) {
    const Bytes word = bytes.subspan(start, std::min<size_t>(4, bytes.size() - start));
    hash ^= std::rotl(static_cast<uint32_t>(LoadLittleEndian(word)) * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (word.size() == 4) hash = (std::rotl(hash, 13) * 5) + 0xE6546B64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

std::optional<int32_t> BucketOf(const Value& value, int32_t buckets) {
  const LogicalTypeId type = value.type().id();
  std::string bytes;
  if (type == LogicalTypeId::VARCHAR || type == LogicalTypeId::BLOB) {
    bytes = duckdb::StringValue::Get(value);
  } else if (type == LogicalTypeId::INTEGER || type == LogicalTypeId::BIGINT || type == LogicalTypeId::DATE) {
    const int64_t number = type == LogicalTypeId::DATE ? duckdb::DateValue::Get(value).days : value.GetValue<int64_t>();
    bytes.assign(reinterpret_cast<const char*>(&number), sizeof(number));
  } else {
    return std::nullopt;
  }
  return static_cast<int32_t>(Murmur3(AsBytes(bytes)) & INT32_MAX) % buckets;
}

bool MayCompare(const Range& range, ExpressionType comparison, const Value& constant) {
  if (range.buckets > 0) {
    const auto bucket = comparison == ExpressionType::COMPARE_EQUAL ? BucketOf(constant, range.buckets) : std::nullopt;
    return !bucket || MayCompare({range.min, range.max}, comparison, Value::INTEGER(*bucket));
  }
  const auto is_known = [&](const Value& bound) { return !bound.IsNull() && bound.type() == constant.type(); };
  const bool is_text = constant.type().InternalType() == duckdb::PhysicalType::VARCHAR;
  const auto is_all_below = [&](bool or_equal) {
    if (!is_known(range.max)) return false;
    if (!is_text) return or_equal ? range.max <= constant : range.max < constant;
    const std::string& prefix = duckdb::StringValue::Get(range.max);
    return duckdb::StringValue::Get(constant).compare(0, prefix.size(), prefix) > 0;
  };
  const bool is_all_above = is_known(range.min) && range.min > constant;
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL:
      return !is_all_above && !is_all_below(false);
    case ExpressionType::COMPARE_LESSTHAN:
      return !is_known(range.min) || range.min < constant;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return !is_all_above;
    case ExpressionType::COMPARE_GREATERTHAN:
      return !is_all_below(true);
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return !is_all_below(false);
    default:
      return true;
  }
}

enum class Part : uint8_t { kNull, kNan, kOthers };

bool PartMayPass(const Range& range, Part part, const duckdb::TableFilter& filter) {
  const auto passes = [&](const auto& child) { return PartMayPass(range, part, *child); };
  const auto compares = [&](ExpressionType comparison, const Value& constant) {
    if (part == Part::kOthers) return MayCompare(range, comparison, constant);
    if (part == Part::kNull)
      return comparison == ExpressionType::COMPARE_DISTINCT_FROM ||
             comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    if (!constant.type().IsFloating()) return false;
    const Value nan = Value::DOUBLE(std::nan("")).DefaultCastAs(constant.type());
    return MayCompare({nan, nan}, comparison, constant);
  };
  switch (filter.filter_type) {
    case TableFilterType::CONSTANT_COMPARISON:
      return compares(filter.Cast<duckdb::ConstantFilter>().comparison_type,
                      filter.Cast<duckdb::ConstantFilter>().constant);
    case TableFilterType::IN_FILTER:
      return std::ranges::any_of(filter.Cast<duckdb::InFilter>().values,
                                 [&](const Value& value) { return compares(ExpressionType::COMPARE_EQUAL, value); });
    case TableFilterType::IS_NULL:
      return part == Part::kNull;
    case TableFilterType::IS_NOT_NULL:
      return part != Part::kNull;
    case TableFilterType::CONJUNCTION_AND:
      return std::ranges::all_of(filter.Cast<duckdb::ConjunctionAndFilter>().child_filters, passes);
    case TableFilterType::CONJUNCTION_OR:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters, passes);
    case TableFilterType::OPTIONAL_FILTER:
      return !filter.Cast<duckdb::OptionalFilter>().child_filter ||
             passes(filter.Cast<duckdb::OptionalFilter>().child_filter);
    default:
      return true;
  }
}

}  // namespace

Range Range::Of(const Value& constant) {
  return {constant, constant, constant.IsNull(), !constant.IsNull(), IsNan(constant)};
}

bool Range::MayPass(const duckdb::TableFilter& filter) const {
  // Some writers have let NaN into the bounds, which then say nothing.
  if (IsNan(min) || IsNan(max)) return Range{.may_have_null = may_have_null}.MayPass(filter);
  const bool is_floating = (min.IsNull() || min.type().IsFloating()) && buckets == 0;
  return (may_have_null && PartMayPass(*this, Part::kNull, filter)) ||
         (may_have_value && (PartMayPass(*this, Part::kOthers, filter) ||
                             (may_have_nan && is_floating && PartMayPass(*this, Part::kNan, filter))));
}

}  // namespace beacon::lake
