// netCDF-c as a source of Dataset.
//
// Our own reader goes over the file's metadata first, to give an outline. netCDF-c reads zeros past the end of a file,
// invents dimensions for unnamed axes, and drops or misreads types that its model lacks, all without a word.

#include <algorithm>
#include <map>
#include <set>

#include "array/codecs/byte_reader.h"
#include "formats/format.h"
#include "formats/module.h"
#include "formats/modules/netcdf_c/library_array.h"

namespace beacon::netcdf_c {
namespace {

using hdf5::Field;

// The ids that one of netCDF-c's listing functions gives for a group.
template <typename List>
std::vector<int> ListIds(List list, int group) {
  int count = 0;
  Check(list(group, &count, nullptr));
  std::vector<int> ids(count);
  Check(list(group, &count, ids.data()));
  return ids;
}

int ListOwnDimensions(int group, int* count, int* ids) { return nc_inq_dimids(group, count, ids, 0); }

// One field of an attribute. Only those of a compound attribute have a path.
struct AttributeField {
  Attribute attribute;
  std::string path;
};

std::vector<Attribute> OwnAttributes(std::vector<AttributeField> fields) {
  std::vector<Attribute> attributes;
  for (AttributeField& field : fields) attributes.emplace_back(std::move(field.attribute)).name += field.path;
  return attributes;
}

std::vector<Attribute> MemberAttributes(const std::vector<AttributeField>& fields, const Field& member) {
  std::vector<Attribute> attributes;
  for (const AttributeField& field : fields) {
    if (field.path == member.path) attributes.push_back(field.attribute);
  }
  return attributes;
}

void AddEnumeration(const Field& member, std::vector<Attribute>& attributes) {
  if (member.enum_names.empty() || FindAttribute(attributes, "enum_names") != nullptr ||
      FindAttribute(attributes, "enum_values") != nullptr) {
    return;
  }
  attributes.push_back({.name = "enum_names", .texts = member.enum_names});
  attributes.push_back({.name = "enum_values", .type = member.atom.element_type(), .numbers = member.enum_values});
}

class DatasetBuilder {
 public:
  DatasetBuilder(const LibraryLock& lock, std::shared_ptr<const LibraryFile> file, const Dataset& outline)
      : lock_(lock), file_(std::move(file)), outline_(outline), name_(file_->size()) {
    for (const Variable& variable : outline.variables) outlined_.emplace(variable.name, &variable);
    for (const Dimension& dimension : outline.dimensions) real_dimensions_.insert(dimension.name);
  }

  Dataset Build() && {
    AddDimensions(file_->GroupId(lock_, ""), "");
    AddGroup("");
    dataset_ = {.omissions = outline_.omissions, .is_netcdf = outline_.is_netcdf, .files = {file_}};
    for (auto& [id, dimension] : dimensions_) {
      if (real_dimensions_.contains(dimension.name)) dataset_.dimensions.push_back(std::move(dimension));
    }
    // Everything goes in the outline's order, which is that of the columns and decides ties between grids.
    for (const Variable& expected : outline_.variables) {
      if (auto found = variables_.extract(expected.name)) {
        Variable& variable = dataset_.variables.emplace_back(std::move(found.mapped()));
        variable.attributes = Arrange(std::move(variable.attributes), expected.attributes, expected.name);
      } else {
        dataset_.omissions.push_back({expected.name, "netCDF-c does not read its type or shape"});
      }
    }
    for (const auto& [path, expected] : outline_.groups) {
      dataset_.groups.push_back({path, Arrange(std::move(group_attributes_[path]), expected, JoinPath(path, ""))});
    }
    return std::move(dataset_);
  }

 private:
  // `owner` is what comes before the dot in the names of their columns.
  std::vector<Attribute> Arrange(std::vector<Attribute> read, const std::vector<Attribute>& expected,
                                 const std::string& owner) {
    std::map<std::string, Attribute*> by_name;
    for (Attribute& attribute : read) by_name.emplace(attribute.name, &attribute);
    std::vector<Attribute> attributes;
    for (const Attribute& wanted : expected) {
      if (const auto found = by_name.extract(wanted.name)) {
        attributes.push_back(std::move(*found.mapped()));
      } else {
        dataset_.omissions.push_back({owner + "." + wanted.name, "netCDF-c does not read its type or name"});
      }
    }
    return attributes;
  }

  std::string ChildPath(const std::string& path, int child) {
    Check(nc_inq_grpname(child, name_.data()));
    return JoinPath(path, name_.text());
  }

  // Those of all groups come first: in plain HDF5 the scale of an axis may be anywhere.
  void AddDimensions(int group, const std::string& path) {
    for (const int id : ListIds(ListOwnDimensions, group)) {
      size_t size = 0;
      Check(nc_inq_dim(group, id, name_.data(), &size));
      dimensions_[id] = {.name = JoinPath(path, name_.text()), .size = size};
    }
    for (const int id : ListIds(nc_inq_unlimdims, group)) unlimited_.insert(id);
    for (const int child : ListIds(nc_inq_grps, group)) AddDimensions(child, ChildPath(path, child));
  }

  void AddGroup(const std::string& path) {
    const int group = file_->GroupId(lock_, path);
    group_attributes_[path] = OwnAttributes(ReadAttributes(group, NC_GLOBAL));
    for (const int id : ListIds(nc_inq_varids, group)) {
      Check(nc_inq_varname(group, id, name_.data()));
      const std::string name = JoinPath(path, name_.text());
      WithErrorContext([&] { return std::format("'{}'", name); },
                       [&] { AddVariables(name, group, {.file = file_, .group = path, .id = id}); });
    }
    for (const int child : ListIds(nc_inq_grps, group)) AddGroup(ChildPath(path, child));
  }

  void AddVariables(const std::string& name, int group, LibraryVariable stored) {
    int rank = 0;
    Check(nc_inq_varndims(group, stored.id, &rank));
    std::vector<int> ids(rank);
    Check(nc_inq_var(group, stored.id, nullptr, &stored.type, nullptr, ids.data(), nullptr));
    std::vector<Dimension> axes;
    for (const int id : ids) {
      if (unlimited_.contains(id)) stored.last_unlimited_axis = axes.size();
      const auto known = dimensions_.find(id);
      if (known == dimensions_.end()) return;
      axes.push_back(known->second);
    }
    const hdf5::Datatype type = DescribeType(group, stored.type, name_);
    const std::vector<AttributeField> attributes = ReadAttributes(group, stored.id);
    stored.record_size = type.size;
    if (!type.is_atom()) group_attributes_[name] = OwnAttributes(attributes);
    for (const Field& field : type.fields) {
      if (field.atom.unreadable != nullptr) continue;
      Variable variable{.name = name + field.path,
                        .type = ElementTypeOf(field.atom),
                        .attributes = type.is_atom() ? OwnAttributes(attributes) : MemberAttributes(attributes, field),
                        .element_rank = field.extents.size()};
      AddEnumeration(field, variable.attributes);
      if (type.is_atom()) stored.fill = FillOf(variable);
      AddIfAsOutlined(std::move(variable), axes, stored, field);
    }
  }

  void AddIfAsOutlined(Variable variable, const std::vector<Dimension>& axes, const LibraryVariable& stored,
                       const Field& field) {
    const auto found = outlined_.find(variable.name);
    if (found == outlined_.end()) return;
    const Variable& expected = *found->second;
    Shape shape;
    for (const Dimension& axis : axes) shape.push_back(axis.size);
    shape.insert(shape.end(), field.extents.begin(), field.extents.end());
    if (variable.type != expected.type || shape != expected.array->shape()) return;
    variable.dimensions.resize(shape.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      if (!expected.dimensions[i].empty()) variable.dimensions[i] = axes[i].name;
    }
    variable.array = std::make_shared<LibraryArray>(stored, field, std::move(shape), expected.array->chunk_shape());
    variables_.emplace(expected.name, std::move(variable));
  }

  std::string FillOf(const Variable& variable) const {
    if (!outline_.is_netcdf || !IsNumeric(variable.type)) return {};
    const Attribute* fill = FindAttribute(variable.attributes, "_FillValue");
    const bool is_usable = fill != nullptr && fill->type == variable.type && fill->count() == 1;
    return is_usable ? fill->numbers : DefaultFill(variable.type);
  }

  std::vector<AttributeField> ReadAttributes(int group, int owner) {
    int count = 0;
    Check(nc_inq_varnatts(group, owner, &count));
    std::vector<AttributeField> fields;
    for (int number = 0; number < count; ++number) {
      Check(nc_inq_attname(group, owner, number, name_.data()));
      const std::string name = name_.data();
      WithErrorContext([&] { return std::format("attribute '{}'", CleanText(name)); },
                       [&] { ReadAttribute(group, owner, name, fields); });
    }
    return fields;
  }

  void ReadAttribute(int group, int owner, const std::string& name, std::vector<AttributeField>& fields) {
    nc_type type_id = NC_NAT;
    size_t count = 0;
    Check(nc_inq_att(group, owner, name.c_str(), &type_id, &count));
    const hdf5::Datatype type = DescribeType(group, type_id, name_);
    Records records(group, type_id, {count}, type.size, {});
    Check(nc_get_att(group, owner, name.c_str(), records.bytes().data()));
    for (const Field& field : type.fields) {
      // netCDF-c takes a member that is a string of fixed length, which only plain HDF5 has, for its first char.
      const bool is_cut = ElementTypeOf(field.atom) == ElementType::kChar && !type.is_atom() && !outline_.is_netcdf;
      if (field.atom.unreadable != nullptr || is_cut) continue;
      Attribute attribute{.name = CleanText(name), .type = field.atom.element_type()};
      const Box whole{Shape(field.extents.size()), field.extents};
      if (attribute.type == ElementType::kText) {
        for (const std::string& text : records.Texts(field, whole)) attribute.texts.push_back(CleanText(text));
      } else {
        Buffer numbers;
        records.CopyAtoms(field, whole, numbers);
        attribute.numbers = AsText(numbers.bytes());
      }
      fields.push_back({std::move(attribute), field.path});
    }
  }

  const LibraryLock& lock_;
  std::shared_ptr<const LibraryFile> file_;
  const Dataset& outline_;
  NameBuffer name_;
  std::map<std::string_view, const Variable*> outlined_;
  std::set<std::string_view> real_dimensions_;
  std::map<int, Dimension> dimensions_;
  std::set<int> unlimited_;
  std::map<std::string_view, Variable> variables_;
  std::map<std::string, std::vector<Attribute>> group_attributes_;
  Dataset dataset_;
};

Dataset Open(const Store& store, const FileInfo& info) {
  // It outlives the lock, which it takes to close itself.
  const auto file = std::make_shared<const LibraryFile>(store.Open(info));
  const Dataset outline = FormatOfPath(".nc")->open(store, info);
  const LibraryLock lock;
  return DatasetBuilder(lock, file, outline).Build();
}

}  // namespace
}  // namespace beacon::netcdf_c

void BeaconOpenDataset(const beacon::Store& store, const beacon::FileInfo& info, beacon::Dataset& out) {
  out = beacon::netcdf_c::Open(store, info);
}
