#include "formats/atlas/atlas.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <unordered_map>

#include "common/once.h"
#include "common/text.h"
#include "formats/atlas/contents.h"
#include "formats/atlas/stored_array.h"

namespace beacon::atlas {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
// atlas-python keeps notes of its own under such names.
constexpr std::string_view kPrivateMark = "_pyatlas_";

// The files of one name, oldest first.
using Layers = std::deque<Layer>;

// By their numbers: data.af, data.1.af and so on.
std::vector<FileInfo> ListLayers(const Store& store, const std::string& folder) {
  std::map<uint64_t, FileInfo> numbered;
  for (FileInfo& file : store.List(folder)) {
    const std::vector<std::string_view> words = Split(BaseName(file.path), ".");
    uint64_t number = 0;
    if (words.size() < 2 || words.size() > 3 || words[0] != "data" || words.back() != "af") continue;
    if (words.size() == 2 || std::from_chars(words[1].begin(), words[1].end(), number).ptr == words[1].end())
      numbered.emplace(number, std::move(file));
  }
  std::vector<FileInfo> files;
  for (auto& [number, file] : numbered) {
    if (number != files.size()) throw Error("{}: its layer {} is gone", folder, files.size());
    files.push_back(std::move(file));
  }
  return files;
}

template <typename T>
void Append(const T& value, std::string& key) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void AppendText(std::string_view text, std::string& key) {
  Append(text.size(), key);
  key += text;
}

// Whether the values of an array cannot be read without the attribute.
bool BearsOnValues(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"scale_factor", "add_offset", "missing_value", "_FillValue", "_Unsigned", "calendar"});
  return std::ranges::count(kKeys, key) > 0;
}

class Collection final : public Container {
 public:
  explicit Collection(const ContainerRequest& request)
      : store_(request.store),
        folder_(FolderOf(request.file.path)),
        contents_(Contents::Read(store_, request.file)),
        layers_(std::make_shared<std::vector<Layers>>(contents_.array_names.size())),
        arrays_(contents_.array_names.size()) {
    members_by_name_.reserve(size());
    for (uint32_t member = 0; member < size(); ++member) {
      if (!members_by_name_.emplace(NameOf(member), member).second)
        throw Error("it is damaged: two datasets have the name '{}'", NameOf(member));
      first_slots_.push_back(slots_.size());
      for (const Contents::Declared& declared : SchemaOf(member)) arrays_[declared.array].is_used = true;
      slots_.resize(slots_.size() + SchemaOf(member).size());
    }
    const std::shared_ptr<const File> container = contents_.is_one_file ? store_.Open(request.file) : nullptr;
    request.parallel(arrays_.size(), [&](size_t array) {
      if (arrays_[array].is_used) ReadLayers(array, container);
    });
    for (const Column& array : arrays_) stored_bytes += array.bytes;
    NumberLayouts();
  }

  size_t size() const override { return contents_.members.size(); }
  std::string_view NameOf(size_t member) const override { return contents_.members[member].name; }
  size_t LayoutOf(size_t member) const override { return member_layouts_[member]; }

  Dataset Open(size_t member) const override {
    Dataset dataset{.groups = {{}}, .has_bare_attributes = true};
    const Layout& layout = layouts_[LayoutOf(member)];
    for (uint32_t place = 0; place < SchemaOf(member).size(); ++place) {
      const std::string& name = contents_.array_names[SchemaOf(member)[place].array];
      WithErrorContext([&] { return std::format("'{}'", name); }, [&] { Add(member, place, layout, dataset); });
    }
    return dataset;
  }

  Shape ShapeOf(size_t member, size_t variable) const override {
    return Newest(member, PlaceOf(member, variable)).shape();
  }

  std::shared_ptr<const Array> ArrayOf(size_t member, size_t variable) const override {
    std::vector<Entry> versions;
    FindVersions(member, PlaceOf(member, variable), versions);
    return StoredArrayOf(versions, layers_);
  }

  Attribute RootAttribute(size_t member, size_t number) const override {
    std::vector<AttributePlace> places = PublicAttributes(member, 0);
    return places.at(number).layer->AttributeOf(places[number].numbers.key, places[number].numbers.value);
  }

  std::optional<StoredRange> RangeOf(size_t member, size_t variable) const override {
    const uint32_t place = PlaceOf(member, variable);
    const Entry entry = Newest(member, place);
    std::optional<Rkyv> statistics = entry.statistics();
    if (!contents_.is_one_file) {
      const Statistics& all = StatisticsOf(SchemaOf(member)[place].array);
      if (all.list && all.items[member] != kNone) statistics = (*all.list)[all.items[member]];
    }
    return statistics ? entry.RangeIn(*statistics) : std::nullopt;
  }

 private:
  // Where a member's array is described.
  struct Slot {
    uint32_t layer = kNone;
    uint32_t entry = 0;
    uint32_t older = kNone;  // In Column::older.
  };

  struct Statistics {
    Buffer bytes;
    std::optional<Rkyv::List> list;
    std::vector<uint32_t> items;  // By member.
  };

  // The arrays of one name.
  struct Column {
    bool is_used = false;
    uint64_t bytes = 0;
    std::vector<Slot> older;
    mutable Once<Statistics> statistics;
  };

  // Places are positions in a schema.
  struct Layout {
    std::vector<uint32_t> variables;     // The place of each.
    std::vector<bool> lacks_attributes;  // By place.
  };

  const std::vector<Contents::Declared>& SchemaOf(size_t member) const {
    return contents_.schemas[contents_.members[member].schema];
  }
  uint32_t PlaceOf(size_t member, size_t variable) const { return layouts_[LayoutOf(member)].variables.at(variable); }

  // Entries are mostly in the order of the members, so `likely` spares a search.
  uint32_t MemberNamed(std::string_view name, uint32_t likely) const {
    if (likely < size() && NameOf(likely) == name) return likely;
    const auto found = members_by_name_.find(name);
    return found != members_by_name_.end() ? found->second : kNone;
  }

  std::string FolderOfArray(size_t array) const {
    const std::string& name = contents_.array_names[array];
    if (name.empty() || name == ".." || name.find_first_of("/\\") != std::string::npos)
      throw Error("it is damaged: an array has the name '{}'", name);
    return JoinPath(folder_, name);
  }

  void ReadLayers(size_t array, const std::shared_ptr<const File>& container) {
    const std::string& name = contents_.array_names[array];
    if (container && contents_.segments.contains(name))
      WithErrorContext([&] { return std::format("'{}'", name); },
                       [&] { AddLayer(array, container, contents_.segments.at(name)); });
    for (const FileInfo& file : container ? std::vector<FileInfo>() : ListLayers(store_, FolderOfArray(array)))
      WithErrorContext([&] { return file.path; }, [&] { AddLayer(array, store_.Open(file), {0, file.size}); });
  }

  void AddLayer(size_t array, std::shared_ptr<const File> file, ByteRange range) {
    const auto number = static_cast<uint32_t>((*layers_)[array].size());
    const Layer& layer = (*layers_)[array].emplace_back(std::move(file), range);
    Column& column = arrays_[array];
    column.bytes += range.size;
    uint32_t member = kNone;
    for (uint32_t i = 0; i < layer.size(); ++i) {
      const Entry entry(layer, i);
      member = MemberNamed(entry.dataset(), member + 1);
      if (member == kNone) continue;
      const std::vector<Contents::Declared>& schema = SchemaOf(member);
      const auto place = std::ranges::lower_bound(schema, array, {}, &Contents::Declared::array);
      if (place == schema.end() || place->array != array) continue;
      Slot& slot = slots_[first_slots_[member] + (place - schema.begin())];
      const auto older = slot.layer == kNone ? kNone : static_cast<uint32_t>(column.older.size());
      if (older != kNone) column.older.push_back(slot);
      slot = entry.is_deleted() ? Slot() : Slot{number, i, older};
    }
  }

  Entry Newest(size_t member, uint32_t place) const {
    const uint32_t array = SchemaOf(member)[place].array;
    const Slot& slot = slots_[first_slots_[member] + place];
    if (slot.layer == kNone)
      throw Error("the dataset '{}' has '{}', but the files of that name lack it", NameOf(member),
                  contents_.array_names[array]);
    return {(*layers_)[array][slot.layer], slot.entry};
  }

  void FindVersions(size_t member, uint32_t place, std::vector<Entry>& versions) const {
    const uint32_t array = SchemaOf(member)[place].array;
    versions.assign(1, Newest(member, place));
    for (Slot slot = slots_[first_slots_[member] + place]; slot.older != kNone;) {
      slot = arrays_[array].older[slot.older];
      versions.emplace_back((*layers_)[array][slot.layer], slot.entry);
    }
  }

  std::vector<AttributePlace> AttributesOf(size_t member, uint32_t place) const {
    std::vector<Entry> versions;
    std::vector<AttributePlace> places;
    FindVersions(member, place, versions);
    FindAttributes(versions, places);
    return places;
  }

  std::vector<AttributePlace> PublicAttributes(size_t member, uint32_t place) const {
    std::vector<AttributePlace> places = AttributesOf(member, place);
    std::erase_if(places, [](const AttributePlace& attribute) { return attribute.key().starts_with(kPrivateMark); });
    return places;
  }

  static void AppendLayout(const Contents::Declared& declared, const Entry& entry,
                           std::span<const AttributePlace> attributes, std::string& key) {
    const bool is_placeholder = declared.array == Contents::kPlaceholder;
    Append(declared, key);
    Append(attributes.size(), key);
    for (const AttributePlace& place : attributes) {
      const uint64_t value =
          is_placeholder && place.is_valid() ? place.layer->KindOf(place.numbers.value) : place.numbers.value;
      Append(std::array{reinterpret_cast<uintptr_t>(place.layer), place.numbers.key, value, uint64_t{place.is_valid()}},
             key);
    }
    if (is_placeholder) return;
    const Rkyv::List dimensions = entry.dimensions();
    Append(dimensions.size(), key);
    for (size_t i = 0; i < dimensions.size(); ++i) AppendText(dimensions[i].Text(), key);
    Append(entry.type_tag(), key);
    const std::optional<std::string> fill = entry.fill();
    AppendText(fill ? '=' + *fill : "", key);
  }

  void NumberLayouts() {
    std::unordered_map<std::string, uint32_t> numbers;
    std::string key;
    std::string last_key;
    std::vector<Entry> versions;
    std::vector<AttributePlace> attributes;
    for (size_t member = 0; member < size(); ++member) {
      key.clear();
      for (uint32_t place = 0; place < SchemaOf(member).size(); ++place) {
        FindVersions(member, place, versions);
        FindAttributes(versions, attributes);
        AppendLayout(SchemaOf(member)[place], versions[0], attributes, key);
      }
      const bool is_as_last = member > 0 && key == last_key;
      member_layouts_.push_back(is_as_last ? member_layouts_.back()
                                           : numbers.try_emplace(key, numbers.size()).first->second);
      if (numbers.size() > layouts_.size()) layouts_.push_back(NewLayout(member));
      key.swap(last_key);
    }
  }

  Layout NewLayout(size_t member) const {
    Layout layout;
    for (uint32_t place = 0; place < SchemaOf(member).size(); ++place) {
      const std::vector<std::string>& declared = contents_.key_lists[SchemaOf(member)[place].keys];
      std::vector<std::string_view> keys;
      for (const AttributePlace& attribute : AttributesOf(member, place))
        keys.push_back(attribute.is_valid() ? attribute.key() : "");
      std::ranges::sort(keys);
      const bool are_lost = !std::ranges::equal(keys, declared);
      layout.lacks_attributes.push_back(are_lost);
      if (SchemaOf(member)[place].array != Contents::kPlaceholder && Newest(member, place).type() &&
          !(are_lost && std::ranges::any_of(declared, BearsOnValues)))
        layout.variables.push_back(place);
    }
    return layout;
  }

  void Add(size_t member, uint32_t place, const Layout& layout, Dataset& dataset) const {
    constexpr std::string_view kLost = "was lost by Atlas 0.14, which mixes up the attributes of different flushes";
    const Contents::Declared declared = SchemaOf(member)[place];
    const bool is_placeholder = declared.array == Contents::kPlaceholder;
    const std::string name = is_placeholder ? "" : contents_.array_names[declared.array];
    std::vector<Attribute> attributes;
    if (layout.lacks_attributes[place]) {
      for (const std::string& key : contents_.key_lists[declared.keys]) {
        if (!key.starts_with(kPrivateMark))
          dataset.omissions.push_back({std::format("{}.{}", name, key), std::format("it {}", kLost)});
      }
    } else {
      for (const AttributePlace& own : PublicAttributes(member, place))
        attributes.push_back(own.layer->AttributeOf(own.numbers.key, own.numbers.value));
    }
    const Entry entry = Newest(member, place);
    if (is_placeholder) {
      dataset.groups[0].attributes = std::move(attributes);
    } else if (std::ranges::binary_search(layout.variables, place)) {
      Variable variable{
          .name = name, .attributes = std::move(attributes), .array = ArrayOf(member, dataset.variables.size())};
      const bool is_duration = std::ranges::count(contents_.key_lists[declared.keys], "_pyatlas_timedelta") > 0;
      if (is_duration && FindAttribute(variable.attributes, "units") == nullptr)
        variable.attributes.push_back({.name = "units", .texts = {"nanoseconds"}});
      Describe(entry, variable);
      dataset.variables.push_back(std::move(variable));
    } else {
      dataset.omissions.push_back(
          {name, entry.type() ? std::format("an attribute that it needs {}", kLost) : "it holds bytes or lists"});
    }
  }

  static void Describe(const Entry& entry, Variable& variable) {
    variable.type = entry.type().value();
    const Rkyv::List dimensions = entry.dimensions();
    if (dimensions.size() != variable.array->shape().size()) throw Error("it is damaged: it does not name each axis");
    for (size_t i = 0; i < dimensions.size(); ++i) variable.dimensions.push_back(ToValidUtf8(dimensions[i].Text()));
    Attribute& marker = variable.missing_marker.emplace("fill_value", variable.type);
    if (const std::optional<std::string> fill = entry.fill())
      (variable.type == ElementType::kText ? marker.texts.emplace_back() : marker.numbers) = *fill;
    if (!entry.is_time()) return;
    variable.time_units = "nanoseconds since 1970-01-01";
    Append(INT64_MIN, marker.numbers);
  }

  // They only save time, so a store may lack them.
  const Statistics& StatisticsOf(size_t array) const {
    return arrays_[array].statistics.Get([&] {
      Statistics all;
      const std::optional<FileInfo> file = store_.Probe(JoinPath(FolderOfArray(array), "data.stats"), 8 << 20);
      if (!file) return all;
      all.bytes = ReadFooter(*store_.Open(*file), {0, file->size}, "ARST");
      const Rkyv root = Rkyv::Root(all.bytes.bytes(), 24);
      if (root.Get<uint32_t>() != 1) return all;
      const Rkyv::List& list = all.list.emplace(root.Vec(8, 96));
      all.items.assign(size(), kNone);
      uint32_t member = kNone;
      for (uint32_t i = 0; i < list.size(); ++i) {
        member = MemberNamed(list[i].Text(), member + 1);
        if (member != kNone) all.items[member] = i;
      }
      return all;
    });
  }

  const Store& store_;
  std::string folder_;
  Contents contents_;
  std::unordered_map<std::string_view, uint32_t> members_by_name_;
  std::shared_ptr<std::vector<Layers>> layers_;  // By array.
  std::vector<Column> arrays_;
  std::vector<size_t> first_slots_;  // By member.
  std::vector<Slot> slots_;
  std::vector<uint32_t> member_layouts_;
  std::vector<Layout> layouts_;
};

}  // namespace

std::unique_ptr<Container> Open(const ContainerRequest& request) { return std::make_unique<Collection>(request); }

FolderDatasets StoresIn(const Store& store) {
  return {.is_entry = [](std::string_view path) { return std::ranges::count(kMarkers, BaseName(path)) > 0; },
          .find_entry = [&store](const std::string& folder) -> std::optional<FileInfo> {
            for (const std::string_view name : kMarkers) {
              std::optional<FileInfo> file = store.Probe(JoinPath(folder, name), 64 << 10);
              if (file && !file->is_folder) return file;
            }
            return std::nullopt;
          },
          .holds_chunks = [](const FileInfo&) { return false; }};
}

}  // namespace beacon::atlas
