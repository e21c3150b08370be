#include "formats/atlas/contents.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "array/codecs/byte_reader.h"
#include "array/codecs/compressors.h"
#include "formats/zarr/json.h"
#include "storage/glob.h"

namespace beacon::atlas {
namespace {

using zarr::Json;

constexpr uint64_t kMostBytes = uint64_t{1} << 30;

// Numbers the names and lists that schemas share.
class Builder {
 public:
  explicit Builder(const std::string& placeholder) { ArrayNumber(placeholder); }

  void AddArray(const std::string& name) { schema_[ArrayNumber(name)]; }
  void AddKey(const std::string& array, const std::string& key) { schema_[ArrayNumber(array)].push_back(key); }
  void AddOwnKey(const std::string& key) { schema_[Contents::kPlaceholder].push_back(key); }

  void EndSchema() {
    std::vector<Contents::Declared>& schema = contents.schemas.emplace_back();
    for (auto& [array, keys] : schema_) {
      std::ranges::sort(keys);
      const auto [list, is_new] = key_lists_.try_emplace(std::move(keys), key_lists_.size());
      if (is_new) contents.key_lists.push_back(list->first);
      schema.push_back({array, list->second});
    }
    schema_.clear();
  }

  void AddMember(std::string name, uint64_t schema) {
    contents.members.push_back({std::move(name), static_cast<uint32_t>(std::min<uint64_t>(schema, UINT32_MAX))});
  }

  Contents Finish() {
    std::vector<Contents::Member> all = std::exchange(contents.members, {});
    for (size_t i = 0; i < all.size(); ++i) {
      if (deleted.contains(i)) continue;
      if (all[i].schema >= contents.schemas.size()) throw Error("it is damaged: '{}' has no schema", all[i].name);
      contents.members.push_back(std::move(all[i]));
    }
    return std::move(contents);
  }

  Contents contents;
  std::set<uint64_t> deleted;

 private:
  uint32_t ArrayNumber(const std::string& name) {
    const auto [entry, is_new] = arrays_.try_emplace(name, arrays_.size());
    if (is_new) contents.array_names.push_back(name);
    return entry->second;
  }

  std::unordered_map<std::string, uint32_t> arrays_;
  std::map<std::vector<std::string>, uint32_t> key_lists_;
  std::map<uint32_t, std::vector<std::string>> schema_;
};

// Datasets of different lengths each have a schema, so a marker can be huge. Only its names are kept.
class MarkerReader final : public nlohmann::json::json_sax_t {
 public:
  explicit MarkerReader(Builder& builder) : builder_(builder) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t value) override { return number_unsigned(value); }
  bool number_unsigned(uint64_t value) override {
    if (depth_ == 1 && keys_[1] == "version") version = value;
    if (depth_ == 2 && keys_[1] == "datasets") builder_.AddMember(keys_[2], value);
    if (depth_ == 2 && keys_[1] == "deleted") builder_.deleted.insert(value);
    return true;
  }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return Enter(); }
  bool start_array(size_t /*size*/) override { return Enter(); }
  bool end_object() override {
    if (depth_ == 3 && keys_[1] == "schemas") builder_.EndSchema();
    return end_array();
  }
  bool end_array() override {
    --depth_;
    return true;
  }
  bool key(std::string& name) override {
    if (depth_ < keys_.size()) keys_[depth_] = name;
    if (depth_ < 4 || depth_ > 5 || keys_[1] != "schemas") return true;
    if (depth_ == 4 && keys_[3] == "arrays") builder_.AddArray(name);
    if (depth_ == 4 && keys_[3] == "global_attrs") builder_.AddOwnKey(name);
    if (depth_ == 5 && keys_[3] == "array_attrs") builder_.AddKey(keys_[4], name);
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& /*e*/) override {
    throw Error("it is damaged near byte {}", position);
  }

  uint64_t version = 0;

 private:
  bool Enter() {
    constexpr size_t kDeepest = 64;
    ++depth_;
    if (depth_ > kDeepest) throw Error("it is nested deeper than the limit of {}", kDeepest);
    return true;
  }

  Builder& builder_;
  size_t depth_ = 0;
  std::array<std::string, 5> keys_;  // By depth.
};

Contents ReadMarker(const Store& store, const FileInfo& marker) {
  const std::string_view name = BaseName(marker.path);
  Buffer bytes = ReadWhole(store, marker, kMostBytes);
  if (name.ends_with(".zst")) bytes = DecodeZstdOfUnknownSize(bytes.bytes(), kMostBytes);
  if (name.ends_with(".lz4")) {
    Buffer plain;
    DecodeSizedLz4(bytes.bytes(), plain.Reset(std::min(ByteReader(bytes.bytes(), "it").Little(4), kMostBytes)));
    bytes.swap(plain);
  }
  Builder builder("_global");
  MarkerReader reader(builder);
  using Syntax = nlohmann::json::input_format_t;
  nlohmann::json::sax_parse(AsText(bytes.bytes()), &reader,
                            name.starts_with("atlas.msgpack") ? Syntax::msgpack : Syntax::json);
  if (reader.version != 3)
    throw Error("version {} of an Atlas store is not supported, only version 3, of Atlas 0.14", reader.version);
  return builder.Finish();
}

const Json& Item(const Json& list, uint64_t index) {
  if (index >= list.Items().size()) throw Error("its footer is damaged: a list is too short");
  return list.Items()[index];
}

Json ReadFooter(const File& file) {
  constexpr uint64_t kTrailerBytes = 16;
  constexpr uint64_t kVersion = 8;
  std::array<uint8_t, kTrailerBytes> trailer{};
  if (file.size() >= kTrailerBytes) file.Read(file.size() - kTrailerBytes, trailer);
  ByteReader reader(trailer, "it");
  const uint64_t size = reader.Little(8);
  const uint64_t version = reader.Little(4);
  if (AsText(reader.rest()) != "ATLS") throw Error("it is not an Atlas container, or is cut short");
  if (version != kVersion)
    throw Error("version {} of the Atlas container is not supported, only version {}", version, kVersion);
  if (size > std::min(file.size() - kTrailerBytes, kMostBytes)) reader.Fail("its footer is too long");
  Buffer packed;
  file.Read(file.size() - kTrailerBytes - size, packed.Reset(size));
  return Json::ParseMessagePack(AsText(DecodeZstdOfUnknownSize(packed.bytes(), kMostBytes).bytes()));
}

std::set<uint64_t> ReadMask(const Store& store, const FileInfo& file) {
  const Buffer bytes = ReadWhole(store, file, kMostBytes);
  ByteReader reader(bytes.bytes(), "it");
  if (AsText(reader.Take(4)) != "ATLM" || reader.Little(4) != 1) throw Error("it is not a mask of version 1");
  std::set<uint64_t> deleted;
  for (uint64_t count = reader.Little(4); count > 0; --count) deleted.insert(reader.Little(4));
  return deleted;
}

Contents ReadContainer(const Store& store, const FileInfo& file) {
  const Json footer = ReadFooter(*store.Open(file));
  const auto name_in = [&](const Json& record) -> const std::string& {
    return Item(Item(footer, 3), Item(record, 0).Count()).Text();
  };
  Builder builder("_datasets");
  builder.contents.is_one_file = true;
  for (const Json& schema : Item(footer, 5).Items()) {
    for (const Json& array : Item(schema, 0).Items()) builder.AddArray(name_in(array));
    for (const Json& key : Item(schema, 1).Items()) builder.AddOwnKey(name_in(key));
    for (const Json& keys : Item(schema, 2).Items()) {
      const std::string& array = name_in(Item(Item(schema, 0), Item(keys, 0).Count()));
      for (const Json& key : Item(keys, 1).Items()) builder.AddKey(array, name_in(key));
    }
    builder.EndSchema();
  }
  for (const Json& segment : Item(footer, 6).Items())
    builder.contents.segments[name_in(segment)] = {Item(segment, 1).Count(), Item(segment, 2).Count()};
  for (const Json& member : Item(footer, 7).Items()) builder.AddMember(Item(member, 0).Text(), Item(member, 1).Count());
  if (const auto mask = store.Probe(JoinPath(FolderOf(file.path), "deleted.mask"), 1 << 20))
    builder.deleted = WithErrorContext([&] { return mask->path; }, [&] { return ReadMask(store, *mask); });
  return builder.Finish();
}

}  // namespace

Contents Contents::Read(const Store& store, const FileInfo& marker) {
  if (marker.path.ends_with(".atlas")) return ReadContainer(store, marker);
  if (std::ranges::count(kMarkers, BaseName(marker.path)) == 0)
    throw Error("not an Atlas store: name its folder, or the atlas.json or data.atlas in it");
  return ReadMarker(store, marker);
}

}  // namespace beacon::atlas
