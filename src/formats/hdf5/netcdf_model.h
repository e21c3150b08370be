#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/hdf5/object_tree.h"

namespace beacon::hdf5 {

// What dimension scales, and netCDF-4's conventions on top of them, say about the objects of a file.
class NetcdfModel {
 public:
  // `tree` and `decoder` must outlive this.
  NetcdfModel(const ObjectTree& tree, AttributeDecoder& decoder);

  // Whether a netCDF library wrote the file.
  bool is_netcdf() const { return is_netcdf_; }
  std::vector<Dimension> Dimensions() const;

  // A dataset that only stands for a dimension is no variable.
  bool IsVariable(const Object& object) const;
  bool IsBookkeeping(const Object& object, std::string_view attribute) const;
  std::string VariableName(const std::string& path) const;

  // The dimension of each axis of a variable. Its name is "" where no scale fits. Its size is above the dataset's
  // extent where another variable has gone further along an unlimited dimension.
  std::vector<Dimension> AxesOf(const Object& object) const;

  // The record that a readable dataset has where nothing was written, or "" for zeros.
  std::string FillOf(const Object& object) const;

 private:
  struct Scale {
    Dimension dimension;
    int64_t id = 0;
    bool is_unlimited = false;
    bool is_variable = true;

    bool Fits(uint64_t extent) const { return is_unlimited || dimension.size == extent; }
  };

  Attribute AtomAttribute(const Object& object, std::string_view name) const;
  bool HasText(const Object& object, std::string_view attribute, std::string_view start) const;
  bool ShowsNetcdf(const Object& object) const;
  void AddScale(const Entry& entry);
  std::vector<Scale*> FindScales(const Object& object);

  AttributeDecoder& decoder_;
  bool is_netcdf_ = false;
  std::map<uint64_t, Scale> scales_;  // By address.
  std::map<int64_t, Scale*> scales_by_id_;
  std::map<const Object*, std::vector<Scale*>> axes_;  // Null for an axis without a scale.
};

}  // namespace beacon::hdf5
