#include "sql/arrays/column_reader.h"

#include <format>

#include "cf/decode.h"
#include "common/checked.h"
#include "common/text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "sql/arrays/bridge.h"

namespace beacon {
namespace {

using duckdb::FlatVector;
using duckdb::Value;
using duckdb::Vector;

Value AttributeElement(const Attribute& attribute, size_t index) {
  if (attribute.type == ElementType::kText) return {ToValidUtf8(attribute.texts[index])};
  if (attribute.type == ElementType::kBool) return Value::BOOLEAN(attribute.Number<bool>(index));
  return VisitNumber(attribute.type, [&]<typename T>(T) { return Value::CreateValue(attribute.Number<T>(index)); });
}

Value AttributeValue(const Attribute* attribute, const duckdb::LogicalType& type) {
  if (attribute == nullptr || attribute->count() == 0) return Value(type);
  if (type.id() != duckdb::LogicalTypeId::LIST) return AttributeElement(*attribute, 0).DefaultCastAs(type);
  duckdb::vector<Value> elements;
  for (size_t i = 0; i < attribute->count(); ++i) elements.push_back(AttributeElement(*attribute, i));
  return Value::LIST(duckdb::ListType::GetChildType(type), std::move(elements));
}

void DecodeTexts(const Encoding& encoding, const uint8_t* stored, size_t count, Vector& out) {
  auto* texts = FlatVector::GetData<duckdb::string_t>(out);
  for (size_t i = 0; i < count; ++i) {
    const std::optional<std::string_view> text = DecodeText(encoding, stored + (i * encoding.element_size));
    if (!text) {
      FlatVector::SetNull(out, i, true);
    } else if (IsAscii(*text)) {
      texts[i] = duckdb::StringVector::AddString(out, text->data(), text->size());
    } else {
      texts[i] = duckdb::StringVector::AddString(out, ToValidUtf8(*text));
    }
  }
}

void DecodeModelTimes(const Encoding& encoding, const TimeAxis& axis, const uint8_t* stored, size_t count,
                      Vector& out) {
  const duckdb::ValidityMask& validity = FlatVector::Validity(out);
  std::vector<int64_t> ticks(count);
  DecodeNumbers(encoding, stored, count, validity.GetData(), reinterpret_cast<uint8_t*>(ticks.data()));
  auto* texts = FlatVector::GetData<duckdb::string_t>(out);
  for (size_t i = 0; i < count; ++i) {
    if (validity.RowIsValid(i)) texts[i] = duckdb::StringVector::AddStringOrBlob(out, axis.ModelText(ticks[i]));
  }
}

// `out` has the file's own type, and borrows `validity`.
void DecodeElements(const Encoding& encoding, const uint8_t* stored, size_t count, Buffer& validity, Vector& out) {
  if (encoding.type == ValueType::kText) {
    DecodeTexts(encoding, stored, count, out);
    return;
  }
  const size_t capacity = std::max<size_t>(count, STANDARD_VECTOR_SIZE);
  validity.Reset(CeilDivide(capacity, 64) * sizeof(uint64_t));
  if (FindMissing(encoding, stored, count, validity.as<uint64_t>())) {
    FlatVector::Validity(out).Initialize(validity.as<uint64_t>(), capacity);
  }
  if (encoding.time && encoding.type == ValueType::kModelTime) {
    DecodeModelTimes(encoding, *encoding.time, stored, count, out);
  } else {
    DecodeNumbers(encoding, stored, count, FlatVector::Validity(out).GetData(), out.GetData());
  }
}

}  // namespace

void ColumnReader::Read(const Tile& tile, uint64_t first_row, size_t count, Vector& out) {
  const Broadcast& broadcast = elements_.broadcast();
  if (constant_) {
    out.Reference(*constant_);
  } else if (broadcast.is_identity()) {
    Decode(tile, first_row, count, out);
  } else if (broadcast.IsConstant(first_row, count)) {
    duckdb::ConstantVector::Reference(out, dictionary_->data, broadcast.ValueOf(first_row), broadcast.value_count());
  } else {
    if (!indexes_.IsSet()) indexes_.Initialize(STANDARD_VECTOR_SIZE);
    broadcast.ValuesOf(first_row, {indexes_.data(), count});
    out.Dictionary(dictionary_, indexes_);
  }
}

void ColumnReader::Load(const Tile& tile, ReadContext& context) {
  const Field& field = tile.file->fields[slot_];
  if (!field.array) {
    if (constant_file_ != tile.file->number)
      constant_ = duckdb::make_uniq<Vector>(AttributeValue(field.attribute, type_));
    constant_file_ = tile.file->number;
  } else {
    constant_file_.reset();
    constant_.reset();
    if (field.ragged.rows_present) rows_present_.Load(tile, {field.axes, field.ragged.rows_present}, context);
    if (elements_.Load(tile, slot_, context)) dictionary_.reset();
    if (!elements_.broadcast().is_identity() && !dictionary_) {
      const uint64_t count = elements_.broadcast().value_count();
      auto dictionary = duckdb::DictionaryVector::CreateReusableDictionary(type_, count);
      Decode(tile, 0, count, dictionary->data);
      // The dictionary outlives the next use of the borrowed validity.
      duckdb::ValidityMask owned(count);
      owned.Copy(FlatVector::Validity(dictionary->data), count);
      FlatVector::SetValidity(dictionary->data, owned);
      dictionary_ = std::move(dictionary);
    }
  }
}

void ColumnReader::Decode(const Tile& tile, uint64_t first, size_t count, Vector& out) {
  const Field& field = tile.file->fields[slot_];
  const uint8_t* stored = elements_.data() + (first * field.encoding.element_size);
  const auto decode = [&] {
    if (const duckdb::LogicalType own_type = ToLogicalType(field.type); own_type != type_) {
      Vector own(own_type, count);
      DecodeElements(field.encoding, stored, count, validity_, own);
      std::string failure;
      if (!duckdb::VectorOperations::DefaultTryCast(own, out, count, &failure)) {
        throw Error("it does not fit {}, which other files need: {}", type_.ToString(), failure);
      }
    } else {
      DecodeElements(field.encoding, stored, count, validity_, out);
    }
  };
  WithErrorContext([&] { return std::format("{}: '{}'", tile.file->path, field.name); }, decode);
  for (size_t i = 0; field.ragged.rows_present && i < count; ++i) {
    if (rows_present_.data()[first + i] == 0) FlatVector::SetNull(out, i, true);
  }
}

}  // namespace beacon
