#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "array/array_writer.h"
#include "cf/calendar.h"
#include "export/column.h"

namespace beacon {

// Times of a result as ticks since 1970-01-01 of the calendar that the output is to name.
class CalendarTicks {
 public:
  explicit CalendarTicks(const ExportColumn& column);

  // Whether real instants are those ticks already.
  bool is_identity() const { return calendar_ == Calendar::kStandard || calendar_ == Calendar::kProlepticGregorian; }

  int64_t OfInstant(int64_t ticks) const;
  // Of text as FormatModelTime gives it, in microseconds.
  int64_t OfLabel(std::string_view text) const;

 private:
  int64_t DayOf(const DateLabel& date) const;

  const ExportColumn& column_;
  Calendar calendar_;
};

// How a column's values are stored in an array.
class Coding {
 public:
  // With `has_gaps`, some cells have no row.
  Coding(const ExportColumn& column, const ColumnSummary& summary, uint64_t cells, bool has_gaps);

  // Without its name and dimensions.
  const NewVariable& variable() const { return variable_; }

  void Fill(MutableBytes cells) const;

  // Stores row i in cell offsets[i]; without offsets, in cell i. Text points into `values`.
  void Store(const ColumnValues& values, size_t rows, const uint32_t* offsets, uint8_t* cells) const;

 private:
  void ChooseFill(const ColumnSummary& summary, bool has_nulls);
  void ChooseTimeUnit(const ColumnSummary& summary);

  const ExportColumn& column_;
  NewVariable variable_;
  int64_t ticks_per_unit_ = 1;
};

}  // namespace beacon
