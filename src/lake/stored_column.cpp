#include "lake/stored_column.h"

#include "common/error.h"
#include "common/text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"

namespace beacon::lake {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Vector;
using Column = duckdb::MultiFileColumnDefinition;

bool IsString(const LogicalType& type) {
  return type.id() == LogicalTypeId::VARCHAR || type.id() == LogicalTypeId::BLOB;
}

// A cast would also round 1.5 to an integer, or spell a number as text.
bool CanBeReadAs(const LogicalType& stored, const LogicalType& type) {
  if (stored.id() == LogicalTypeId::SQLNULL) return true;
  if (stored.IsNested() || type.IsNested()) return stored.id() == type.id();
  if (type.IsIntegral()) return stored.IsIntegral();
  if (type.id() == LogicalTypeId::DECIMAL && stored.id() == LogicalTypeId::DECIMAL)
    return duckdb::DecimalType::GetScale(stored) <= duckdb::DecimalType::GetScale(type);
  if (type.IsNumeric()) return stored.IsIntegral() || (stored.IsFloating() && type.IsFloating());
  return stored.id() == type.id() || (stored.IsTemporal() && type.IsTemporal()) ||
         (IsString(stored) && (IsString(type) || type.id() == LogicalTypeId::UUID));
}

StoredColumn At(const Field& field, StoredColumn::Columns columns, size_t position, bool by_id) {
  const Column& column = columns[position];
  if (!CanBeReadAs(column.type, field.type))
    throw Error("'{}' is {} in the file, but {} in the table", field.name, column.type.ToString(),
                field.type.ToString());
  StoredColumn stored{&field, position, column.type == field.type};
  if (!column.type.IsNested()) return stored;
  const bool is_struct = field.type.id() == LogicalTypeId::STRUCT;
  const bool has_entries = field.type.id() == LogicalTypeId::MAP && column.children.size() == 1;
  const StoredColumn::Columns parts = has_entries ? column.children[0].children : column.children;
  if (!is_struct && parts.size() != field.children.size())
    throw Error("'{}' is not laid out as a list or a map", field.name);
  for (size_t i = 0; i < field.children.size(); ++i) {
    stored.children.push_back(is_struct ? StoredColumn::Find(field.children[i], parts, by_id)
                                        : At(field.children[i], parts, i, by_id));
    stored.is_as_stored &= stored.children[i].is_as_stored && stored.children[i].position == i;
  }
  return stored;
}

void ConvertPlain(Vector& stored, Vector& result, size_t count) {
  if (IsString(stored.GetType()) && IsString(result.GetType())) {
    const auto* texts = FlatVector::GetData<duckdb::string_t>(stored);
    for (size_t i = 0; result.GetType().id() == LogicalTypeId::VARCHAR && i < count; ++i) {
      if (!FlatVector::IsNull(stored, i) && !IsValidUtf8({texts[i].GetData(), texts[i].GetSize()}))
        throw Error("a string is not valid UTF-8");
    }
    result.Reinterpret(stored);
  } else if (result.GetType() == LogicalType::TIMESTAMP_TZ && stored.GetType() != LogicalType::TIMESTAMP) {
    Vector microseconds(LogicalType::TIMESTAMP, count);
    duckdb::VectorOperations::DefaultCast(stored, microseconds, count);
    result.Reinterpret(microseconds);
  } else {
    // The session's casts would apply its time zone.
    duckdb::VectorOperations::DefaultCast(stored, result, count);
  }
  result.Flatten(count);
}

void ConvertMembers(const std::vector<StoredColumn>& members, Vector& stored, Vector& result, size_t count) {
  if (stored.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) stored.Flatten(count);
  for (size_t i = 0; i < members.size(); ++i) {
    Vector& member = *duckdb::StructVector::GetEntries(result)[i];
    if (const std::optional<size_t> position = members[i].position) {
      members[i].Convert(*duckdb::StructVector::GetEntries(stored)[*position], member, count);
    } else {
      member.Reference(members[i].field->if_absent.DefaultCastAs(member.GetType()));
      member.Flatten(count);
      // The members of a NULL struct must be NULL, as those that were read are.
      for (size_t row = 0; !members[i].field->if_absent.IsNull() && row < count; ++row) {
        if (FlatVector::IsNull(stored, row)) FlatVector::SetNull(member, row, true);
      }
    }
  }
  FlatVector::SetValidity(result, FlatVector::Validity(stored));
}

}  // namespace

StoredColumn StoredColumn::Find(const Field& field, Columns columns, bool by_id) {
  const auto first = [&](const auto& matches) {
    return static_cast<size_t>(std::ranges::find_if(columns, matches) - columns.begin());
  };
  size_t position = columns.size();
  if (by_id && field.id) {
    position = first(
        [&](const Column& column) { return !column.identifier.IsNull() && column.GetIdentifierFieldId() == field.id; });
  } else {
    position = first([&](const Column& column) { return std::ranges::count(field.stored_names, column.name) > 0; });
    // Hive and Spark do not keep the case of a name.
    if (position == columns.size() && !field.stored_names.empty())
      position =
          first([&](const Column& column) { return AsciiLower(column.name) == AsciiLower(field.stored_names[0]); });
  }
  return position < columns.size() ? At(field, columns, position, by_id) : StoredColumn{&field};
}

void StoredColumn::Convert(Vector& stored, Vector& result, size_t count) const {
  // Flattening a struct would fill in the members that were not read.
  if (field->type.id() != LogicalTypeId::STRUCT || is_as_stored || children.empty()) stored.Flatten(count);
  if (is_as_stored) {
    result.Reference(stored);
  } else if (children.empty()) {
    ConvertPlain(stored, result, count);
  } else if (field->type.id() == LogicalTypeId::STRUCT) {
    ConvertMembers(children, stored, result, count);
  } else {
    const size_t items = ListVector::GetListSize(stored);
    ListVector::Reserve(result, items);
    ListVector::SetListSize(result, items);
    std::copy_n(ListVector::GetData(stored), count, ListVector::GetData(result));
    FlatVector::SetValidity(result, FlatVector::Validity(stored));
    if (items > 0 && children.size() == 1)
      children[0].Convert(ListVector::GetEntry(stored), ListVector::GetEntry(result), items);
    if (items > 0 && children.size() == 2)
      ConvertMembers(children, ListVector::GetEntry(stored), ListVector::GetEntry(result), items);
  }
}

}  // namespace beacon::lake
