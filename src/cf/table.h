#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/dataset.h"
#include "cf/axes.h"
#include "cf/column_type.h"
#include "cf/encoding.h"
#include "cf/grid.h"
#include "cf/ragged.h"

namespace beacon {

struct TableOptions {
  std::optional<std::vector<std::string>> dimensions;
  DecodeOptions decoding;
  std::map<std::string, std::string> units;  // To convert variables to.

  // Equal only for equal options.
  std::string ToString() const;
};

enum class ColumnKind : uint8_t {
  kVariable,
  kVariableAttribute,
  kGroupAttribute,
  kIndex,
  kOmitted,
  kCellArea,
  kCellDuration
};

// A column of one file. It holds no sizes or values, so files of one layout have equal columns.
struct ColumnInfo {
  std::string name;
  ColumnType type;
  ColumnKind kind = ColumnKind::kVariable;
  bool is_hidden = false;  // Left out of `*`.
  uint32_t owner = 0;      // The variable, group, or position in the grid.
  uint32_t attribute = 0;  // For a cell's area, the latitude; the owner is the longitude.
  std::string units;       // Of a number.
  // These two continue a sentence that starts with the column's name.
  std::string notice;
  std::string problem;

  bool operator==(const ColumnInfo&) const = default;
};

// The values of one column of one file: an array, an attribute, or with neither, NULL.
struct Field {
  std::string name;
  ColumnType type;
  std::shared_ptr<const Array> array;
  // The position in the grid of each axis of the array. A char array of strings has one more axis than this.
  std::vector<size_t> axes;
  Encoding encoding;
  MovedVariable ragged;
  const Attribute* attribute = nullptr;  // Owned by the Table, or by the next.
  std::shared_ptr<const Attribute> own_attribute;
  bool is_computed = false;  // By the query, along `axes`.
};

// One dataset as rows. Immutable; share freely across threads.
class Table {
 public:
  // Where the arrays and the root group's attributes of a table are, that takes all else from another.
  class Values {
   public:
    virtual ~Values() = default;
    virtual std::shared_ptr<const Array> ArrayOf(size_t variable) const = 0;
    virtual Attribute RootAttribute(size_t number) const = 0;
  };

  Table(Dataset dataset, const TableOptions& options);
  // It has the columns of `like`, which is not ragged. Its dataset(), axes() and grid() are that one's too.
  Table(std::shared_ptr<const Table> like, Shape shape, std::unique_ptr<const Values> values);

  // Variables, then attributes, then hidden columns. Where two would have one name, take the first.
  std::vector<ColumnInfo> Columns() const;

  // `column` is one of Columns(), without a problem.
  Field FieldOf(const ColumnInfo& column) const;
  // Any variable. One that is not on the grid has no axes.
  Field VariableField(size_t variable) const;

  const Dataset& dataset() const { return like_ ? like_->dataset_ : dataset_; }
  const Axes& axes() const { return like_ ? like_->axes_ : axes_; }
  // Empty if the file has none of the dimensions that were asked for; it then has no columns and no rows.
  const std::optional<Grid>& grid() const { return like_ ? like_->grid_ : grid_; }
  bool is_ragged() const { return ragged_.has_value(); }
  const Shape& shape() const { return shape_; }
  uint64_t rows() const { return rows_; }

 private:
  struct Conversion {
    std::optional<Packing> linear;
    std::string problem;
  };

  void PlanConversions(const std::map<std::string, std::string>& units);
  Encoding EncodingOfVariable(size_t index) const;
  ColumnInfo VariableColumn(size_t index, const Grid& grid) const;
  void AddCellSizes(std::vector<ColumnInfo>& columns) const;

  std::shared_ptr<const Table> like_;
  std::unique_ptr<const Values> values_;
  Dataset dataset_;
  DecodeOptions decoding_;
  std::optional<RaggedLayout> ragged_;
  std::map<size_t, Conversion> conversions_;  // By variable.
  Axes axes_;
  std::optional<Grid> grid_;
  Shape shape_;
  uint64_t rows_ = 0;
};

}  // namespace beacon
