#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "duckdb/execution/expression_executor.hpp"
#include "sql/output/float_text.h"
#include "sql/output/text_output.h"

namespace beacon {

// Readers of cells may copy this many bytes at once, however short the cell is.
inline constexpr size_t kCellCopyWidth = 32;

// What the columns of one thread share.
struct FloatWriters {
  FloatWriter<float> floats;
  FloatWriter<double> doubles;
};

// The cells of one column of a chunk, as text. A constant is formatted once, and a reusable dictionary once for all
// the chunks that use it.
class ColumnText {
 public:
  struct Cell {
    size_t offset = 0;
    size_t size = 0;
  };

  // Every cell starts with `prefix`.
  ColumnText(duckdb::ClientContext& context, const duckdb::LogicalType& type, TextFormat format, std::string prefix,
             bool strip_marks, FloatWriters& float_writers);

  // Replaces the cells by those of `values`.
  void Format(duckdb::Vector& values, size_t count);

  // The cell of row `r` is cells()[cell_of_row()[r]], in text().
  const char* text() const { return text_.data(); }
  const Cell* cells() const { return cells_.data(); }
  const duckdb::sel_t* cell_of_row() const { return cell_of_row_; }

 private:
  bool FormatDictionary(duckdb::Vector& values, size_t count);
  void Clear();
  void Append(duckdb::Vector& values, size_t count);
  template <typename T>
  void AppendNumbers(const duckdb::UnifiedVectorFormat& values, size_t count);
  void AppendStrings(const duckdb::UnifiedVectorFormat& values, size_t count);
  void AppendString(std::string_view value);

  TextFormat format_;
  std::string prefix_;
  std::string_view null_;
  FloatWriters& float_writers_;
  bool is_json_literal_ = false;  // The text of a value needs no quotes in JSON.

  // For the types that DuckDB turns into text.
  duckdb::unique_ptr<duckdb::Expression> to_text_;
  std::unique_ptr<duckdb::ExpressionExecutor> executor_;

  std::string text_;
  std::vector<Cell> cells_;
  const duckdb::sel_t* cell_of_row_ = nullptr;
  std::string formatted_dictionary_;  // The id of the dictionary that the cells hold, if any.
  std::string seen_dictionary_;
  size_t rows_of_seen_dictionary_ = 0;
};

}  // namespace beacon
