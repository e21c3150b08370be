#include "formats/hdf5/netcdf_model.h"

#include <algorithm>
#include <array>

namespace beacon::hdf5 {
namespace {

constexpr std::string_view kDimensionId = "_Netcdf4Dimid";
constexpr std::string_view kDimensionIds = "_Netcdf4Coordinates";
constexpr std::string_view kAttachedScales = "DIMENSION_LIST";
constexpr std::array<std::string_view, 4> kNetcdfAttributes{"_NCProperties", "_nc3_strict", kDimensionId,
                                                            kDimensionIds};
// How the NAME of a scale starts when the dimension has no coordinate variable.
constexpr std::string_view kOnlyDimension = "This is a netCDF dimension but not a netCDF variable";
// Put before a variable that has the name of a dimension without being its coordinate.
constexpr std::string_view kNotCoordinate = "_nc4_non_coord_";

bool IsNetcdfAttribute(std::string_view name) {
  return std::ranges::find(kNetcdfAttributes, name) != kNetcdfAttributes.end();
}

// The type's one atom if that is a plain number, or null.
const Atom* PlainNumberOf(const Datatype& type) {
  return type.is_atom() && type.fields[0].atom.is_plain_number() ? &type.fields[0].atom : nullptr;
}

std::string InStoredOrder(const Atom& atom, std::string element) {
  if (atom.is_big_endian) std::ranges::reverse(element);
  return element;
}

}  // namespace

NetcdfModel::NetcdfModel(const ObjectTree& tree, AttributeDecoder& decoder) : decoder_(decoder) {
  const std::vector<Entry>& entries = tree.entries();
  is_netcdf_ = std::ranges::any_of(entries, [&](const Entry& entry) { return ShowsNetcdf(*entry.object); });
  for (const Entry& entry : entries) {
    if (entry.object->dataset && !entry.is_alias) AddScale(entry);
  }
  for (const Entry& entry : entries) {
    if (!IsVariable(*entry.object) || axes_.contains(entry.object)) continue;
    const std::vector<Scale*>& scales = axes_[entry.object] = FindScales(*entry.object);
    for (size_t axis = 0; axis < scales.size(); ++axis) {
      if (scales[axis] == nullptr) continue;
      uint64_t& size = scales[axis]->dimension.size;
      size = std::max(size, entry.object->dataset->space.shape[axis]);
    }
  }
}

// Without values if there is no such attribute, or if it is not of one readable atom.
Attribute NetcdfModel::AtomAttribute(const Object& object, std::string_view name) const {
  const StoredAttribute* stored = FindStored(object.attributes, name);
  if (stored == nullptr || !stored->type.is_atom() || stored->type.fields[0].atom.unreadable != nullptr) return {};
  return decoder_.Decode(*stored, stored->type.fields[0]);
}

bool NetcdfModel::HasText(const Object& object, std::string_view attribute, std::string_view start) const {
  const std::vector<std::string> texts = AtomAttribute(object, attribute).texts;
  return texts.size() == 1 && texts[0].starts_with(start);
}

bool NetcdfModel::ShowsNetcdf(const Object& object) const {
  if (std::ranges::any_of(object.attributes, IsNetcdfAttribute, &StoredAttribute::name)) return true;
  if (!object.dataset) return false;
  if (HasText(object, "NAME", kOnlyDimension)) return true;
  // Early versions of netCDF-4 may leave no mark but their default fill values. Those of the floats and the wide
  // signed integers are ones that nobody else would choose.
  const Atom* atom = PlainNumberOf(object.dataset->type);
  return atom != nullptr && atom->size >= 4 && (atom->is_signed || atom->kind == Atom::Kind::kFloat) &&
         AsText(object.dataset->fill) == InStoredOrder(*atom, DefaultFill(atom->element_type()));
}

void NetcdfModel::AddScale(const Entry& entry) {
  const Object& object = *entry.object;
  const Dataspace& space = object.dataset->space;
  // In netCDF a variable of several axes is the scale of its first, if it has that dimension's name.
  if (space.shape.empty() || (space.shape.size() > 1 && !is_netcdf_)) return;
  if (scales_.contains(object.address) || !HasText(object, "CLASS", "DIMENSION_SCALE")) return;
  Scale scale{.dimension = {.name = entry.path, .size = space.shape[0]},
              .id = static_cast<int64_t>(scales_.size()),
              .is_unlimited = is_netcdf_ && space.max_shape[0] == kUnlimited,
              .is_variable = !HasText(object, "NAME", kOnlyDimension)};
  if (scale.is_unlimited && !scale.is_variable) scale.dimension.size = 0;
  const Attribute id = AtomAttribute(object, kDimensionId);
  if (IsInteger(id.type) && id.count() == 1) scale.id = id.Number<int64_t>(0);
  scales_by_id_.emplace(scale.id, &scales_.emplace(object.address, scale).first->second);
}

std::vector<NetcdfModel::Scale*> NetcdfModel::FindScales(const Object& object) {
  const Shape& shape = object.dataset->space.shape;
  std::vector<Scale*> scales(shape.size());
  const auto offer = [&](size_t axis, Scale& scale) {
    if (axis < shape.size() && scales[axis] == nullptr && scale.Fits(shape[axis])) scales[axis] = &scale;
  };
  const auto offer_address = [&](size_t axis, uint64_t address) {
    if (const auto scale = scales_.find(address); scale != scales_.end()) offer(axis, scale->second);
  };
  offer_address(0, object.address);
  if (const StoredAttribute* attached = FindStored(object.attributes, kAttachedScales)) {
    const auto lists = decoder_.DecodeReferenceLists(*attached);
    for (size_t axis = 0; axis < lists.size(); ++axis) {
      for (const uint64_t address : lists[axis]) offer_address(axis, address);
    }
  }
  if (std::ranges::find(scales, nullptr) == scales.end()) return scales;
  // A scale cannot have scales attached, so netCDF lists the dimensions by number too.
  const Attribute ids = AtomAttribute(object, kDimensionIds);
  for (size_t axis = 0; IsInteger(ids.type) && axis < ids.count(); ++axis) {
    const auto scale = scales_by_id_.find(ids.Number<int64_t>(axis));
    if (scale != scales_by_id_.end()) offer(axis, *scale->second);
  }
  return scales;
}

std::vector<Dimension> NetcdfModel::Dimensions() const {
  std::vector<const Scale*> scales;
  scales.reserve(scales_.size());
  for (const auto& [address, scale] : scales_) scales.push_back(&scale);
  std::ranges::stable_sort(scales, {}, &Scale::id);
  std::vector<Dimension> dimensions;
  dimensions.reserve(scales.size());
  for (const Scale* scale : scales) dimensions.push_back(scale->dimension);
  return dimensions;
}

bool NetcdfModel::IsVariable(const Object& object) const {
  const auto scale = scales_.find(object.address);
  return object.dataset && (scale == scales_.end() || scale->second.is_variable);
}

bool NetcdfModel::IsBookkeeping(const Object& object, std::string_view attribute) const {
  if (attribute == "CLASS" || attribute == "NAME") return HasText(object, "CLASS", "DIMENSION_SCALE");
  return attribute == kAttachedScales || attribute == "REFERENCE_LIST" || IsNetcdfAttribute(attribute);
}

std::string NetcdfModel::VariableName(const std::string& path) const {
  const std::string_view name = BaseName(path);
  if (!is_netcdf_ || !name.starts_with(kNotCoordinate) || name == kNotCoordinate) return path;
  return std::string(path).erase(path.size() - name.size(), kNotCoordinate.size());
}

std::vector<Dimension> NetcdfModel::AxesOf(const Object& object) const {
  const std::vector<Scale*>& scales = axes_.at(&object);
  std::vector<Dimension> axes(scales.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    axes[axis] =
        scales[axis] != nullptr ? scales[axis]->dimension : Dimension{.size = object.dataset->space.shape[axis]};
  }
  return axes;
}

std::string NetcdfModel::FillOf(const Object& object) const {
  const Atom* atom = PlainNumberOf(object.dataset->type);
  if (!object.dataset->fill.empty() || !is_netcdf_ || atom == nullptr) return std::string(AsText(object.dataset->fill));
  // The variable was written without filling. Zeros in its gaps would pass for data.
  const Attribute fill = AtomAttribute(object, "_FillValue");
  const bool is_usable = fill.type == atom->element_type() && fill.count() == 1;
  return InStoredOrder(*atom, is_usable ? fill.numbers : DefaultFill(atom->element_type()));
}

}  // namespace beacon::hdf5
