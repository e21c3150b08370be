#include "formats/zarr/layout.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "array/codecs/byte_swap.h"
#include "array/codecs/pipeline.h"
#include "array/selection.h"
#include "common/checked.h"

namespace beacon::zarr {
namespace {

using Codecs = std::vector<const Json*>;

Shape AxesInOrder(size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// A permutation, or "C" or "F".
Shape ParseOrder(const Json& json, size_t rank) {
  Shape order = AxesInOrder(rank);
  if (json.Is<std::string>() && (json.Text() == "C" || json.Text() == "F")) {
    if (json.Text() == "F") std::ranges::reverse(order);
    return order;
  }
  if (!json.Is<Json::List>() || !std::ranges::is_permutation(json.Counts(), order)) {
    throw Error("{} is not an order of {} axes", json.Excerpt(), rank);
  }
  return json.Counts();
}

Shape ParseChunkShape(const Json& json, const Shape& whole) {
  Shape chunk = json.Counts();
  if (chunk.size() != whole.size()) {
    throw Error("the chunks have {} dimensions, but the array has {}", chunk.size(), whole.size());
  }
  for (size_t axis = 0; axis < chunk.size(); ++axis) {
    if (whole[axis] == 0) chunk[axis] = 1;
    if (chunk[axis] == 0) throw Error("the chunks cannot have the shape {}", json.Excerpt());
  }
  return chunk;
}

[[noreturn]] void RefuseCodec(std::string_view name) { throw Error("the codec '{}' is not supported", name); }

// Builds the codecs of a chunk that is not a shard, in the writer's order.
class ChunkCodecs {
 public:
  ChunkCodecs(const Shape& shape, const DataType& type, Layout& layout) : shape_(shape), type_(type), layout_(layout) {
    layout.chunk_shape = shape;
    layout.codecs = CodecChain(CheckedMultiply(CellCount(shape), type.size));
  }

  void Transpose(const Json& order_json) {
    const Shape order = ParseOrder(order_json, shape_.size());
    chain().AddTranspose(shape_, order);
    shape_ = Permute(shape_, order);
  }

  // False if the codec is unknown.
  bool Add(const Extension& codec) {
    const std::string_view name = PlainCodecName(codec.name);
    if (name == "transpose") {
      Transpose(codec.configuration.Required("order"));
    } else if (type_.is_variable_text() && !layout_.text_codecs) {
      // Nothing but a transposition may touch the pointers that texts are before this codec.
      if (name != "vlen-utf8" && name != "vlen-bytes") RefuseCodec(codec.name);
      layout_.text_codecs.emplace();
    } else if (name == "bytes" || name == "endian") {
      const std::string_view endian = codec.configuration["endian"].TextOr("little");
      if (endian != "little" && endian != "big") throw Error("'{}' is not a byte order", endian);
      if (endian == "big") SwapOrder();
    } else {
      is_filtered_ |= name != "bitround";
      return chain().Add(codec);
    }
    return true;
  }

  void Finish() const {
    if (type_.is_variable_text() && !layout_.text_codecs) throw Error("it holds objects, but no codec for text");
  }

 private:
  CodecChain& chain() { return layout_.text_codecs ? *layout_.text_codecs : layout_.codecs; }

  void SwapOrder() {
    std::vector<Member> members = type_.members;
    size_t record_size = type_.size;
    if (is_filtered_) {  // Then the elements are numbers, perhaps of another size.
      record_size = std::max<uint64_t>(chain().encoded_size().value_or(0) / CellCount(shape_), 1);
      members = {{.size = record_size, .number = {.size = record_size}}};
    }
    chain().AddRearrangement([members, record_size](Bytes in, MutableBytes out) {
      out = out.first(CopyBytes(in, out));
      if (members.size() == 1) SwapBytes(out, members[0].number.size);
      for (size_t at = 0; members.size() > 1 && at + record_size <= out.size(); at += record_size) {
        for (const Member& member : members)
          SwapBytes(out.subspan(at + member.offset, member.size), member.number.size);
      }
      return out.size();
    });
  }

  Shape shape_;
  const DataType& type_;
  Layout& layout_;
  bool is_filtered_ = false;
};

void BuildChunkCodecs(const Codecs& codecs, const Shape& shape, const DataType& type, Layout& layout) {
  ChunkCodecs builder(shape, type, layout);
  for (const Json* codec : codecs) {
    if (!builder.Add(Extension::Of(*codec)) && !IsOptional(*codec)) RefuseCodec(Extension::Of(*codec).name);
  }
  builder.Finish();
}

// `order` is that of the axes as the sharding codec sees them.
ShardLayout ParseShard(const Json& configuration, const Shape& shape, const Shape& chunk_shape, const Shape& order) {
  ShardLayout shard{.shape = shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] % chunk_shape[axis] != 0) throw Error("its shards do not hold a whole number of chunks");
    shard.chunk_counts.push_back(shape[axis] / chunk_shape[axis]);
  }
  Shape index_shape = Permute(shard.chunk_counts, order);
  shard.index_strides = Unpermute(StridesOf(index_shape), order);
  index_shape.push_back(2);  // An offset and a size.
  Codecs codecs;
  for (const Json& codec : configuration.Required("index_codecs").Items()) codecs.push_back(&codec);
  Layout index;
  BuildChunkCodecs(codecs, index_shape, ParseDataType({"uint64"}), index);
  const std::optional<uint64_t> stored_size = index.codecs.encoded_size();
  if (!stored_size) throw Error("the index of its shards has no fixed size");
  shard.stored_index_size = *stored_size;
  shard.index_codecs = std::move(index.codecs);
  const std::string_view location = configuration["index_location"].TextOr("end");
  if (location != "start" && location != "end") throw Error("'{}' is not a place for a shard's index", location);
  shard.is_index_at_start = location == "start";
  return shard;
}

// Codecs before a shard are undone on each of its chunks instead, which is right only if they work cell by cell.
void CheckMayPrecedeShard(const Codecs& codecs) {
  constexpr std::array kCellByCell{"transpose", "astype", "bitround", "fixedscaleoffset", "quantize"};
  for (const Json* codec : codecs) {
    const std::string_view name = Extension::Of(*codec).name;
    if (std::ranges::find(kCellByCell, PlainCodecName(name)) == kCellByCell.end() && !IsOptional(*codec)) {
      throw Error("the codec '{}' is not supported before sharding", name);
    }
  }
}

Layout ParseVersion3(const Json& metadata, const Shape& array_shape, const DataType& type) {
  const Extension grid = Extension::Of(metadata.Required("chunk_grid"));
  if (grid.name != "regular") throw Error("the chunk grid '{}' is not supported", grid.name);
  for (const Json& transformer : metadata["storage_transformers"].Items()) {
    if (IsOptional(transformer)) continue;
    throw Error("the storage transformer '{}' is not supported", Extension::Of(transformer).name);
  }
  Layout layout;
  Shape shape = ParseChunkShape(grid.configuration.Required("chunk_shape"), array_shape);
  Shape order = AxesInOrder(shape.size());
  Codecs chunk_codecs;
  for (std::span<const Json> rest = metadata.Required("codecs").Items(); !rest.empty();) {
    const Json& json = rest.front();
    const Extension codec = Extension::Of(json);
    rest = rest.subspan(1);
    if (codec.name != "sharding_indexed") {
      if (codec.name == "transpose") order = Permute(order, ParseOrder(codec.configuration["order"], order.size()));
      chunk_codecs.push_back(&json);
      continue;
    }
    CheckMayPrecedeShard(chunk_codecs);
    const Shape inner =
        Unpermute(ParseChunkShape(codec.configuration.Required("chunk_shape"), Permute(shape, order)), order);
    // An axis without cells has no chunks to divide.
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = array_shape[axis] == 0 ? inner[axis] : shape[axis];
    ShardLayout& shard = layout.shards.emplace_back(ParseShard(codec.configuration, shape, inner, order));
    for (const Json& outer : rest) {
      if (!shard.outer_codecs.Add(Extension::Of(outer)) && !IsOptional(outer)) RefuseCodec(Extension::Of(outer).name);
    }
    shape = inner;
    rest = codec.configuration.Required("codecs").Items();
  }
  if (chunk_codecs.empty()) throw Error("its list of codecs is empty");
  BuildChunkCodecs(chunk_codecs, shape, type, layout);
  return layout;
}

Layout ParseVersion2(const Json& metadata, const Shape& array_shape, const DataType& type) {
  Layout layout;
  ChunkCodecs builder(ParseChunkShape(metadata.Required("chunks"), array_shape), type, layout);
  builder.Transpose(metadata.Required("order"));
  const auto add = [&](const Json& codec) {
    const std::string& name = codec.Required("id").Text();
    if (!builder.Add({name, codec})) RefuseCodec(name);
  };
  std::ranges::for_each(metadata["filters"].Items(), add);
  if (!metadata["compressor"].is_null()) add(metadata["compressor"]);
  builder.Finish();
  return layout;
}

}  // namespace

Layout ParseLayout(const Node& node, const Shape& shape, const DataType& type) {
  return (node.version == 2 ? ParseVersion2 : ParseVersion3)(node.metadata, shape, type);
}

}  // namespace beacon::zarr
