#include "formats/atlas/stored_array.h"

#include <algorithm>

#include "array/codecs/byte_reader.h"
#include "array/memory_array.h"
#include "array/padded_array.h"
#include "array/selection.h"
#include "common/checked.h"

namespace beacon::atlas {
namespace {

// One chunk is in memory whenever it is read, so any box of it costs only its own bytes.
Shape ChunkShapeOf(const Entry& entry, const Shape& shape) {
  Shape chunk = entry.chunk_shape();
  if (chunk.size() != shape.size()) throw Error("it is damaged: its chunks have another rank than it has");
  if (CellCount(shape) == 0 || std::ranges::equal(chunk, shape, std::greater_equal())) chunk.clear();
  return chunk;
}

class StoredArray final : public Array {
 public:
  StoredArray(std::span<const Entry> versions, const Shape& shape, ElementType type, std::shared_ptr<const void> owner)
      : Array(shape, ElementSize(type), ChunkShapeOf(versions[0], shape)),
        owner_(std::move(owner)),
        is_text_(type == ElementType::kText),
        fill_(versions[0].fill().value_or("")) {
    for (const Entry& entry : versions) {
      const Rkyv::List chunks = entry.chunks();
      for (size_t i = 0; i < chunks.size(); ++i) {
        chunks_.push_back({Entry::NumbersOf(chunks[i].Vec(0, sizeof(uint32_t))), &entry.layer().packs(),
                           chunks[i].Get<uint32_t>(16), chunks[i].Get<uint32_t>(20), chunks[i].Get<uint32_t>(24)});
        if (chunks_.back().position.size() != shape.size()) throw Error("it is damaged: a chunk has another rank");
      }
    }
    // The newest of a position comes first.
    if (chunks_.size() > 1) std::ranges::stable_sort(chunks_, {}, &Chunk::position);
  }

  void Read(const Box& box, ReadContext& context, Block& out) const override {
    out.owners.clear();
    const Chunk* chunk = Find(box);
    if (chunk == nullptr) {
      Fill(box.extent, out);
      return;
    }
    ++context.counts.chunks;
    std::shared_ptr<const Block> pack = chunk->packs->Get(chunk->pack, context);
    ByteReader block(pack->elements.bytes(), "its block");
    block.Skip(chunk->offset);
    const Bytes bytes = block.Take(chunk->size);
    // A chunk at the edge is clipped.
    const Shape& stored = is_chunked() ? box.extent : shape();
    const Box inner = is_chunked() ? Box{Shape(stored.size()), box.extent} : box;
    if (is_text_) {
      ReadTexts(bytes, stored, inner, out);
      out.owners.push_back(std::move(pack));
      return;
    }
    if (bytes.size() != CellCount(stored) * element_size()) throw Error("it is damaged: a chunk has the wrong size");
    CopyBox(bytes.data() + (FirstCell(stored, inner) * element_size()), stored, inner.extent, element_size(), out);
  }

  void Prefetch(std::span<const Box> boxes, ReadContext& /*context*/) const override {
    for (const Box& box : boxes) {
      if (const Chunk* chunk = Find(box)) chunk->packs->PrefetchPack(chunk->pack);
    }
  }

 private:
  struct Chunk {
    Shape position;
    const Packs* packs;
    uint32_t pack;
    uint32_t offset;
    uint32_t size;
  };

  const Chunk* Find(const Box& box) const {
    if (!is_chunked()) return chunks_.empty() ? nullptr : chunks_.data();
    Shape position = box.origin;
    for (size_t axis = 0; axis < position.size(); ++axis) position[axis] /= chunk_shape()[axis];
    const auto found = std::ranges::lower_bound(chunks_, position, {}, &Chunk::position);
    return found != chunks_.end() && found->position == position ? &*found : nullptr;
  }

  void Fill(const Shape& extent, Block& out) const {
    const auto fill = std::make_shared<const std::string>(fill_);
    const std::string_view text = *fill;
    FillBlock(extent, element_size(),
              is_text_ ? std::string_view(reinterpret_cast<const char*>(&text), sizeof(std::string_view)) : text, out);
    out.owners.push_back(fill);
  }

  // An offset for each text and one for the end, then the characters.
  static void ReadTexts(Bytes bytes, const Shape& stored, const Box& box, Block& out) {
    ByteReader reader(bytes, "a chunk of text");
    const Bytes offsets = reader.Take(CheckedMultiply(CellCount(stored) + 1, sizeof(uint32_t)));
    const auto offset = [&](uint64_t i) {
      return LoadLittleEndian(offsets.subspan(i * sizeof(uint32_t), sizeof(uint32_t)));
    };
    Box last = box;
    for (size_t axis = 0; axis < stored.size(); ++axis) last.origin[axis] += box.extent[axis] - 1;
    const uint64_t first = FirstCell(stored, box);
    std::vector<std::string_view> texts(FirstCell(stored, last) + 1 - first);
    for (size_t i = 0; i < texts.size(); ++i) {
      const uint64_t start = offset(first + i);
      const uint64_t end = offset(first + i + 1);
      if (start > end || end > reader.rest().size()) reader.Fail("a text lies outside it");
      texts[i] = AsText(reader.rest()).substr(start, end - start);
    }
    CopyBox(reinterpret_cast<const uint8_t*>(texts.data()), stored, box.extent, sizeof(std::string_view), out);
  }

  std::shared_ptr<const void> owner_;
  bool is_text_;
  std::string fill_;
  std::vector<Chunk> chunks_;
};

bool HasAttribute(const Entry& entry, Entry::AttributeNumbers numbers) {
  for (size_t i = 0; i < entry.attribute_count(); ++i) {
    if (entry.AttributeAt(i) == numbers) return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<const Array> StoredArrayOf(std::span<const Entry> versions, std::shared_ptr<const void> owner) {
  return std::make_shared<StoredArray>(versions, versions[0].shape(), versions[0].type().value(), std::move(owner));
}

// A layer that changes an array copies the numbers of its attributes, though they are those of an older layer's
// dictionaries. So one that the version before has too is taken from there, unless this layer can only have been
// written to set it.
void FindAttributes(std::span<const Entry> versions, std::vector<AttributePlace>& places) {
  places.clear();
  for (size_t i = 0, count = versions[0].attribute_count(); i < count; ++i) {
    const Entry::AttributeNumbers numbers = versions[0].AttributeAt(i);
    size_t age = 0;
    for (; age + 1 < versions.size() && HasAttribute(versions[age + 1], numbers); ++age) {
      const Entry& entry = versions[age];
      const bool has_set_some = entry.chunks().size() == 0 || entry.layer().size() == 1;
      if (has_set_some && AttributePlace{&entry.layer(), numbers}.is_valid()) break;
    }
    places.push_back({&versions[age].layer(), numbers});
  }
}

}  // namespace beacon::atlas
