#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "export/column.h"

namespace beacon {

// The distinct values of a dimension column, in ascending order.
class ExportAxis {
 public:
  static std::unique_ptr<ExportAxis> For(const ExportColumn& column);

  virtual ~ExportAxis() = default;

  // Throws for NULL and NaN.
  virtual void Add(const ColumnValues& values, size_t rows) = 0;
  virtual void Finish() = 0;

  // These are for after Finish, and thread-safe.
  virtual uint64_t size() const = 0;
  // Makes each cell `cell * size() + the index of the row's value`.
  virtual void Place(const ColumnValues& values, std::span<uint64_t> cells) const = 0;
  virtual ColumnValues Values() const = 0;
  virtual std::string Describe(uint64_t index) const = 0;
};

}  // namespace beacon
