#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "array/dataset.h"
#include "export/spool.h"

namespace beacon {

// Columns such as "sst.units" and ".title" that have one value in all rows become attributes again.
class AttributeColumns {
 public:
  AttributeColumns(std::span<const ExportColumn> columns, std::span<const Spool::Batch> batches, const Spool& spool,
                   std::span<const size_t> dimensions);

  bool Takes(size_t column) const { return taken_.contains(column); }

  // `owner` is a column, or "" for the dataset. Those that `attributes` has already stay as they are.
  void AddTo(const std::string& owner, std::vector<Attribute>& attributes) const;

 private:
  std::set<size_t> taken_;
  std::multimap<std::string, Attribute> by_owner_;
};

// Appends a line to the attribute `history`.
void AddHistory(const std::string& line, std::vector<Attribute>& attributes);

// Distinct names that both netCDF and Zarr allow.
class LegalNames {
 public:
  std::string Claim(std::string name);

 private:
  std::set<std::string> taken_{"zarr.json"};
};

}  // namespace beacon
