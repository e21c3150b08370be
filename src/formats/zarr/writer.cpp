#include "formats/zarr/writer.h"

#include <zstd.h>

#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/local_file.h"

namespace beacon::zarr {
namespace {

using Document = nlohmann::ordered_json;

bool IsFloat(ElementType type) { return type == ElementType::kFloat32 || type == ElementType::kFloat64; }

Document ValueOf(const Attribute& attribute) {
  if (attribute.type == ElementType::kText) return attribute.texts.at(0);
  Document numbers = Document::array();
  for (size_t i = 0; i < attribute.count(); ++i) {
    if (IsFloat(attribute.type)) {
      numbers.push_back(attribute.Number<double>(i));
    } else if (attribute.type == ElementType::kUInt64) {
      numbers.push_back(attribute.Number<uint64_t>(i));
    } else {
      numbers.push_back(attribute.Number<int64_t>(i));
    }
  }
  return numbers.size() == 1 ? numbers[0] : numbers;
}

Document NodeOf(const char* type, const std::vector<Attribute>& attributes) {
  Document node{{"zarr_format", 3}, {"node_type", type}, {"attributes", Document::object()}};
  for (const Attribute& attribute : attributes) node["attributes"][attribute.name] = ValueOf(attribute);
  return node;
}

Document Extension(const char* name, Document configuration) {
  return {{"name", name}, {"configuration", std::move(configuration)}};
}

void WriteMember(const std::filesystem::path& path, Bytes bytes) {
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  WriteNewFile(path, bytes);
}

class Writer final : public ArrayWriter {
 public:
  Writer(const std::string& folder, const NewDataset& dataset) : folder_(folder), dataset_(dataset) {}

  void Write(size_t variable, const Box& box, const uint8_t* elements) override {
    const NewVariable& definition = dataset_.variables[variable];
    const uint64_t cells = CellCount(box.extent);
    const uint64_t chunk_cells = CellCount(definition.chunk_shape);
    Bytes chunk(elements, cells * ElementSize(definition.type));
    std::string encoded;
    const auto add_size = [&](uint32_t size) { encoded.append(reinterpret_cast<const char*>(&size), sizeof(size)); };
    if (definition.type == ElementType::kText) {
      add_size(chunk_cells);
      for (const std::string_view text : std::span(reinterpret_cast<const std::string_view*>(elements), cells)) {
        add_size(text.size());
        encoded += text;
      }
      chunk = AsBytes(encoded.append((chunk_cells - cells) * sizeof(uint32_t), '\0'));
    } else if (cells < chunk_cells) {
      chunk = AsBytes(encoded.append(AsText(chunk)).append((chunk_cells - cells) * ElementSize(definition.type), '\0'));
    }
    Buffer compressed;
    if (dataset_.compression_level > 0) {
      compressed.Reset(ZSTD_compressBound(chunk.size()));
      const size_t size =
          ZSTD_compress(compressed.data(), compressed.size(), chunk.data(), chunk.size(), dataset_.compression_level);
      if (ZSTD_isError(size) != 0) throw Error("cannot compress a chunk: {}", ZSTD_getErrorName(size));
      chunk = compressed.bytes().first(size);
    }
    std::filesystem::path path = folder_ / definition.name / "c";
    for (size_t axis = 0; axis < box.origin.size(); ++axis)
      path /= std::to_string(box.origin[axis] / definition.chunk_shape[axis]);
    WriteMember(path, chunk);
  }

  void Close() override {
    Document members = Document::object();
    for (const NewVariable& variable : dataset_.variables) {
      members[variable.name] = Describe(variable);
      WriteMember(folder_ / variable.name / "zarr.json", AsBytes(members[variable.name].dump(2)));
    }
    Document root = NodeOf("group", dataset_.attributes);
    root["consolidated_metadata"] = {{"kind", "inline"}, {"must_understand", false}, {"metadata", std::move(members)}};
    WriteMember(folder_ / "zarr.json", AsBytes(root.dump(2)));
  }

 private:
  Document Describe(const NewVariable& variable) const {
    constexpr std::array kTypes{"int8",   "uint8",   "int16",   "uint16", "int32", "uint32", "int64",
                                "uint64", "float32", "float64", "bool",   "",      "string"};
    Document node = NodeOf("array", variable.attributes);
    node["shape"] = dataset_.ShapeOf(variable);
    node["data_type"] = kTypes.at(static_cast<size_t>(variable.type));
    node["chunk_grid"] = Extension("regular", {{"chunk_shape", variable.chunk_shape}});
    node["chunk_key_encoding"] = Extension("default", {{"separator", "/"}});
    const bool is_text = variable.type == ElementType::kText;
    if (is_text || IsFloat(variable.type)) {
      node["fill_value"] = is_text ? "" : "NaN";
    } else if (variable.fill.empty()) {
      node["fill_value"] = variable.type == ElementType::kBool ? Document(false) : Document(0);
    } else {
      node["attributes"]["_FillValue"] = ValueOf(variable.FillAttribute());
      node["fill_value"] = ValueOf(variable.FillAttribute());
    }
    node["codecs"].push_back(is_text ? Extension("vlen-utf8", Document::object())
                                     : Extension("bytes", {{"endian", "little"}}));
    if (dataset_.compression_level > 0)
      node["codecs"].push_back(Extension("zstd", {{"level", dataset_.compression_level}, {"checksum", false}}));
    for (const size_t dimension : variable.dimensions)
      node["dimension_names"].push_back(dataset_.dimensions[dimension].name);
    return node;
  }

  std::filesystem::path folder_;
  const NewDataset& dataset_;
};

}  // namespace

std::unique_ptr<ArrayWriter> MakeWriter(const std::string& local_path, const NewDataset& dataset) {
  return std::make_unique<Writer>(local_path, dataset);
}

}  // namespace beacon::zarr
