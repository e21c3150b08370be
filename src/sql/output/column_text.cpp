#include "sql/output/column_text.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "sql/output/export_expression.h"
#include "sql/output/quoting.h"

namespace beacon {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::PhysicalType;

using RowNumbers = std::array<duckdb::sel_t, STANDARD_VECTOR_SIZE>;
constexpr RowNumbers kFirstCell{};
constexpr RowNumbers kOwnCell = [] {
  RowNumbers numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// Bounds the text kept for one column.
constexpr size_t kLargestDictionary = size_t{1} << 17;

bool IsMachineNumber(const LogicalType& type) {
  return type.IsFloating() || (type.IsIntegral() && duckdb::GetTypeIdSize(type.InternalType()) <= sizeof(int64_t));
}

std::string_view NullText(TextFormat format) {
  if (format == TextFormat::kCsv) return "";
  return format == TextFormat::kJson ? "null" : "NULL";
}

}  // namespace

ColumnText::ColumnText(duckdb::ClientContext& context, const LogicalType& type, TextFormat format, std::string prefix,
                       bool strip_marks, FloatWriters& float_writers)
    : format_(format), prefix_(std::move(prefix)), null_(NullText(format)), float_writers_(float_writers) {
  if (IsMachineNumber(type)) return;
  is_json_literal_ = type.IsNumeric() || type.IsNested() || type.IsJSONType() || type.id() == LogicalTypeId::BOOLEAN ||
                     type.id() == LogicalTypeId::BIGNUM;
  if (type.id() == LogicalTypeId::VARCHAR && !strip_marks) return;

  to_text_ = duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, 0);
  if (format == TextFormat::kJson && type.IsNested()) {
    to_text_ = BindCast(context, Exported(context, std::move(to_text_)), LogicalType::JSON());
  } else {
    to_text_ = BindCast(context, std::move(to_text_), LogicalType::VARCHAR);
  }
  if (strip_marks) to_text_ = Unmarked(context, std::move(to_text_));
  executor_ = std::make_unique<duckdb::ExpressionExecutor>(context, *to_text_);
}

void ColumnText::Format(duckdb::Vector& values, size_t count) {
  if (FormatDictionary(values, count)) return;
  const bool is_constant = values.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  Clear();
  Append(values, is_constant ? 1 : count);
  text_.append(kCellCopyWidth, '\0');
  cell_of_row_ = is_constant ? kFirstCell.data() : kOwnCell.data();
}

bool ColumnText::FormatDictionary(duckdb::Vector& values, size_t count) {
  using duckdb::DictionaryVector;
  if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return false;
  const duckdb::optional_idx known_size = DictionaryVector::DictionarySize(values);
  const std::string& id = DictionaryVector::DictionaryId(values);
  // Without an id, entries that no row uses may be uninitialised.
  if (id.empty() || !known_size.IsValid() || known_size.GetIndex() > kLargestDictionary) return false;

  if (id != formatted_dictionary_) {
    // Formatting waits until as many rows as entries have come, so that a selective filter never pays for it.
    if (id != seen_dictionary_) rows_of_seen_dictionary_ = 0;
    seen_dictionary_ = id;
    rows_of_seen_dictionary_ += count;
    const size_t size = known_size.GetIndex();
    if (rows_of_seen_dictionary_ < size) return false;
    Clear();
    for (size_t start = 0; start < size; start += STANDARD_VECTOR_SIZE) {
      const size_t end = std::min<size_t>(start + STANDARD_VECTOR_SIZE, size);
      duckdb::Vector entries(DictionaryVector::Child(values), start, end);
      Append(entries, end - start);
    }
    text_.append(kCellCopyWidth, '\0');
    formatted_dictionary_ = id;
    rows_of_seen_dictionary_ = 0;
  }
  const duckdb::SelectionVector& selection = DictionaryVector::SelVector(values);
  cell_of_row_ = selection.IsSet() ? selection.data() : kOwnCell.data();
  return true;
}

void ColumnText::Clear() {
  text_.clear();
  cells_.clear();
  formatted_dictionary_.clear();
}

void ColumnText::Append(duckdb::Vector& values, size_t count) {
  duckdb::UnifiedVectorFormat unified;
  if (executor_) {
    duckdb::DataChunk input;
    input.data.emplace_back(values);
    input.SetCardinality(count);
    duckdb::Vector strings(to_text_->return_type, count);
    executor_->ExecuteExpression(input, strings);
    strings.ToUnifiedFormat(count, unified);
    AppendStrings(unified, count);
    return;
  }
  values.ToUnifiedFormat(count, unified);
  // NOLINTBEGIN(readability-avoid-return-with-void-value): one line a case.
  switch (values.GetType().InternalType()) {
    case PhysicalType::INT8:
      return AppendNumbers<int8_t>(unified, count);
    case PhysicalType::INT16:
      return AppendNumbers<int16_t>(unified, count);
    case PhysicalType::INT32:
      return AppendNumbers<int32_t>(unified, count);
    case PhysicalType::INT64:
      return AppendNumbers<int64_t>(unified, count);
    case PhysicalType::UINT8:
      return AppendNumbers<uint8_t>(unified, count);
    case PhysicalType::UINT16:
      return AppendNumbers<uint16_t>(unified, count);
    case PhysicalType::UINT32:
      return AppendNumbers<uint32_t>(unified, count);
    case PhysicalType::UINT64:
      return AppendNumbers<uint64_t>(unified, count);
    case PhysicalType::FLOAT:
      return AppendNumbers<float>(unified, count);
    case PhysicalType::DOUBLE:
      return AppendNumbers<double>(unified, count);
    default:
      return AppendStrings(unified, count);
  }
  // NOLINTEND(readability-avoid-return-with-void-value)
}

template <typename T>
void ColumnText::AppendNumbers(const duckdb::UnifiedVectorFormat& values, size_t count) {
  const T* numbers = duckdb::UnifiedVectorFormat::GetData<T>(values);
  const size_t first_cell = cells_.size();
  const size_t first_byte = text_.size();
  cells_.resize(first_cell + count);
  text_.resize(first_byte + (count * (prefix_.size() + kNumberRoom)));
  // Locals, because the compiler must assume that writing a char changes any member.
  const std::string_view prefix = prefix_;
  const std::string_view null = null_;
  const bool finite_only = format_ == TextFormat::kJson;
  Cell* cells = &cells_[first_cell];
  char* const text = text_.data();
  char* out = text + first_byte;
  for (size_t row = 0; row < count; ++row) {
    char* const start = out;
    if (prefix.size() == 1) {
      *out++ = prefix[0];
    } else {
      out = std::ranges::copy(prefix, out).out;
    }
    const size_t index = values.sel->get_index(row);
    if (!values.validity.RowIsValid(index) || (finite_only && !std::isfinite(numbers[index]))) {
      out = std::ranges::copy(null, out).out;
    } else if constexpr (std::is_same_v<T, float>) {
      out = float_writers_.floats.Write(numbers[index], out);
    } else if constexpr (std::is_same_v<T, double>) {
      out = float_writers_.doubles.Write(numbers[index], out);
    } else {
      out = std::to_chars(out, out + kNumberRoom, numbers[index]).ptr;
    }
    cells[row] = {.offset = static_cast<size_t>(start - text), .size = static_cast<size_t>(out - start)};
  }
  text_.resize(out - text);
}

void ColumnText::AppendStrings(const duckdb::UnifiedVectorFormat& values, size_t count) {
  const auto* strings = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(values);
  for (size_t row = 0; row < count; ++row) {
    const size_t index = values.sel->get_index(row);
    if (row > 0 && index == values.sel->get_index(row - 1)) {
      cells_.push_back(cells_.back());
      continue;
    }
    const size_t start = text_.size();
    text_ += prefix_;
    if (values.validity.RowIsValid(index)) {
      AppendString({strings[index].GetData(), strings[index].GetSize()});
    } else {
      text_ += null_;
    }
    cells_.push_back({.offset = start, .size = text_.size() - start});
  }
}

void ColumnText::AppendString(std::string_view value) {
  if (format_ == TextFormat::kCsv) {
    AppendCsvField(value, text_);
  } else if (format_ == TextFormat::kDisplay) {
    AppendPrintable(value, text_);
  } else if (is_json_literal_) {
    AppendStrictJson(value, text_);
  } else {
    AppendJsonString(value, text_);
  }
}

}  // namespace beacon
