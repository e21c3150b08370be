#include "formats/hdf5/hdf5.h"

#include <algorithm>

#include "formats/hdf5/field_array.h"
#include "formats/hdf5/netcdf_model.h"
#include "formats/hdf5/object_tree.h"
#include "formats/hdf5/superblock.h"
#include "formats/hdf5/values.h"

namespace beacon::hdf5 {
namespace {

std::string HoldsUnreadable(const Atom& atom) { return std::format("it holds {}", atom.unreadable); }

bool IsFixedText(const Datatype& type) { return type.is_atom() && type.fields[0].atom.kind == Atom::Kind::kFixedText; }

class DatasetBuilder {
 public:
  DatasetBuilder(const Store& store, const Source& source, const Superblock& superblock)
      : store_(store), source_(source), tree_(source, superblock), decoder_(source), model_(tree_, decoder_) {}

  Dataset Build() && {
    dataset_.is_netcdf = model_.is_netcdf();
    dataset_.dimensions = model_.Dimensions();
    dataset_.omissions = tree_.omissions();
    dataset_.files = {source_.reader.file()};
    for (const Entry& entry : tree_.entries()) {
      WithErrorContext([&] { return DescribePath(entry.path); }, [&] { AddEntry(entry); });
    }
    return std::move(dataset_);
  }

 private:
  bool IsChar(const Atom& atom) const {
    return model_.is_netcdf() && atom.kind == Atom::Kind::kFixedText && atom.size == 1;
  }

  void AddEntry(const Entry& entry) {
    if (entry.object->is_group) AddGroup(entry.path, *entry.object);
    if (model_.IsVariable(*entry.object)) AddVariables(model_.VariableName(entry.path), *entry.object);
  }

  void AddGroup(const std::string& path, const Object& object) {
    dataset_.groups.push_back({.path = path, .attributes = AttributesOf(object, path.empty() ? path : path + "/")});
  }

  std::shared_ptr<const File> OpenExternal(const StoredDataset& stored) {
    if (!stored.external) return nullptr;
    source_.reader.Charge(stored.external->size() * sizeof(FileInfo));
    const uint64_t size = CheckedMultiply(stored.space.cells(), stored.type.size);
    return dataset_.files.emplace_back(JoinSegments(store_, source_.reader.file()->info(), *stored.external, size));
  }

  void AddVariables(const std::string& name, const Object& object) {
    const StoredDataset& stored = *object.dataset;
    if (stored.unreadable != nullptr) {
      Omit(name, stored.unreadable);
      return;
    }
    std::shared_ptr<const File> external;
    try {
      external = OpenExternal(stored);
    } catch (const Error& error) {
      Omit(name, std::format("its values are stored in other files: {}", error.what()));
      return;
    }
    Shape shape;
    std::vector<std::string> dimensions;
    for (Dimension& axis : model_.AxesOf(object)) {
      shape.push_back(axis.size);
      dimensions.push_back(std::move(axis.name));
    }
    source_.reader.Charge(stored.fill.size());
    const auto records = MakeRecordArray(source_, stored, shape, model_.FillOf(object), std::move(external));
    // A compound is to its members what a group is to its variables.
    const bool is_compound = !stored.type.fields[0].path.empty();
    if (is_compound) AddGroup(name, object);

    for (const Field& field : stored.type.fields) {
      if (field.atom.unreadable != nullptr) {
        Omit(name + field.path, HoldsUnreadable(field.atom));
      } else if (shape.size() + field.extents.size() > kMaxRank) {
        Omit(name + field.path, std::format("it has more than {} dimensions", kMaxRank));
      } else {
        Variable variable{.name = name + field.path, .dimensions = dimensions};
        variable.attributes = is_compound ? MemberAttributes(object, field) : AttributesOf(object, name);
        AddVariable(std::move(variable), records, stored.type, field);
      }
    }
  }

  void AddVariable(Variable variable, const std::shared_ptr<const Array>& records, const Datatype& type,
                   const Field& field) {
    source_.reader.Charge(sizeof(Variable) + sizeof(Field) + variable.name.size());
    for (const std::string& dimension : variable.dimensions) source_.reader.Charge(dimension.size());
    variable.dimensions.resize(variable.dimensions.size() + field.extents.size());
    if (!field.path.empty()) variable.element_rank = field.extents.size();
    if (IsChar(field.atom)) {
      Field bytes = field;
      bytes.atom = {.kind = Atom::Kind::kInteger, .size = 1, .precision = 8};
      variable.type = ElementType::kChar;
      variable.array = MakeFieldArray(source_, records, type, bytes);
    } else {
      variable.type = field.atom.element_type();
      variable.array = MakeFieldArray(source_, records, type, field);
    }
    if (!field.enum_names.empty()) AddEnumeration(field, variable.attributes);
    dataset_.variables.push_back(std::move(variable));
  }

  void AddEnumeration(const Field& field, std::vector<Attribute>& attributes) {
    if (FindAttribute(attributes, "enum_names") != nullptr || FindAttribute(attributes, "enum_values") != nullptr)
      return;
    for (const std::string& name : field.enum_names) source_.reader.Charge(sizeof(std::string) + name.size());
    attributes.push_back({.name = "enum_names", .texts = field.enum_names});
    const StoredAttribute values{.type = {.size = field.atom.size}, .records = AsBytes(field.enum_values)};
    attributes.push_back(decoder_.Decode(values, {.atom = field.atom}));
    attributes.back().name = "enum_values";
  }

  // A compound attribute gives one for each member, "attribute/member". `owner` is what comes before the dot in the
  // names of their columns.
  std::vector<Attribute> AttributesOf(const Object& object, const std::string& owner) {
    std::vector<Attribute> attributes;
    attributes.reserve(object.attributes.size());
    for (const StoredAttribute& stored : object.attributes) {
      if (model_.IsBookkeeping(object, stored.name)) continue;
      for (const Field& field : stored.type.fields) {
        if (field.atom.unreadable == nullptr) {
          attributes.push_back(Decode(stored, field));
          attributes.back().name += field.path;
        } else {
          Omit(owner + "." + CleanText(stored.name) + field.path, HoldsUnreadable(field.atom));
        }
      }
    }
    return attributes;
  }

  // netCDF gives a member its units or fill value through a compound attribute with a member of the same name.
  std::vector<Attribute> MemberAttributes(const Object& object, const Field& member) {
    std::vector<Attribute> attributes;
    for (const StoredAttribute& stored : object.attributes) {
      source_.reader.Charge(stored.type.fields.size());
      if (model_.IsBookkeeping(object, stored.name)) continue;
      const auto field = std::ranges::find(stored.type.fields, member.path, &Field::path);
      if (field != stored.type.fields.end() && field->atom.unreadable == nullptr)
        attributes.push_back(Decode(stored, *field));
    }
    return attributes;
  }

  Attribute Decode(const StoredAttribute& stored, const Field& field) {
    source_.reader.Charge(sizeof(Attribute) + stored.name.size() + field.path.size());
    Attribute attribute;
    // netCDF's text is all of its bytes, as in a classic file: a NUL within it does not end it.
    if (model_.is_netcdf() && IsFixedText(stored.type) && field.atom.padding == Atom::Padding::kTerminated &&
        (stored.type.size == 1 || stored.type.size == stored.records.size())) {
      source_.reader.Charge(stored.records.size());
      attribute.texts.push_back(CleanText(AsText(stored.records)));
    } else {
      attribute = decoder_.Decode(stored, IsChar(field.atom) ? AsStrings(field) : field);
    }
    attribute.name = CleanText(stored.name);
    return attribute;
  }

  void Omit(std::string name, std::string reason) {
    source_.reader.Charge(sizeof(Omission) + name.size() + reason.size());
    dataset_.omissions.push_back({std::move(name), std::move(reason)});
  }

  const Store& store_;
  const Source& source_;
  ObjectTree tree_;
  AttributeDecoder decoder_;
  NetcdfModel model_;
  Dataset dataset_;
};

}  // namespace

std::optional<Dataset> Open(MetadataReader& reader, const Store& store) {
  const std::optional<Superblock> superblock = FindSuperblock(reader);
  if (!superblock) return std::nullopt;
  const Source source{.reader = reader, .addressing = superblock->addressing};
  return DatasetBuilder(store, source, *superblock).Build();
}

void RequireSelfContained(MetadataReader& reader) {
  const std::optional<Superblock> superblock = FindSuperblock(reader);
  if (!superblock) return;
  const Source source{.reader = reader, .addressing = superblock->addressing};
  const ObjectTree tree(source, *superblock);
  if (!tree.omissions().empty()) throw Error("'{}': {}", tree.omissions()[0].name, tree.omissions()[0].reason);
  for (const Entry& entry : tree.entries()) {
    const std::optional<StoredDataset>& dataset = entry.object->dataset;
    if (dataset && (dataset->external || dataset->layout.kind == Layout::Kind::kVirtual)) {
      throw Error("'{}': its values may be in other files", entry.path);
    }
  }
}

}  // namespace beacon::hdf5
