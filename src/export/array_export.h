#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "array/array_writer.h"
#include "common/parallel.h"
#include "export/column.h"
#include "export/spool.h"

namespace beacon {

struct ArrayExportOptions {
  MakeArrayWriter make_writer = nullptr;
  std::vector<size_t> dimensions;  // The columns that span a grid. Without any, the rows lie along one dimension.
  std::string history;
  int compression_level = 0;
  bool pads_text = true;
  uint64_t memory_bytes = 0;  // For the first rows. The others wait on disk.
};

// Rows as the arrays of a netCDF file or a Zarr store. Memory does not grow with their number.
class ArrayExport {
 public:
  ArrayExport(std::string local_path, std::vector<ExportColumn> columns, ArrayExportOptions options);

  const std::vector<ExportColumn>& columns() const { return columns_; }

  // For one column after another of a batch that has rows. Thread-safe.
  void Put(const ColumnValues& values, Spool::Batch& batch);

  // In the order of the rows.
  void Append(Spool::Batch batch) { batches_.push_back(std::move(batch)); }

  void Finish(const ParallelFor& parallel, const std::function<void(const std::string&)>& notify);

 private:
  class Output;

  std::string local_path_;
  std::vector<ExportColumn> columns_;
  ArrayExportOptions options_;
  Spool spool_;
  std::vector<Spool::Batch> batches_;
  std::mutex mutex_;
  std::vector<ColumnSummary> summaries_;
};

}  // namespace beacon
