#include "formats/hdf5/links.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "formats/hdf5/btree2.h"
#include "formats/hdf5/fractal_heap.h"

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "a group";

Link ParseLink(const Source& source, Bytes body) {
  source.reader.Charge(2 * sizeof(Link));
  Cursor fields = source.Over(body, "a link");
  fields.Version(1, 1);
  const uint8_t flags = fields.Byte();
  Link link;
  if (HasBit(flags, 3)) link.kind = std::min(static_cast<Link::Kind>(fields.Byte()), Link::Kind::kExternal);
  if (HasBit(flags, 2)) link.creation_order = fields.Little(8);
  if (HasBit(flags, 4)) fields.Skip(1);  // ASCII or UTF-8.
  link.name = AsText(fields.Take(fields.Little(size_t{1} << (flags & 3))));
  if (link.kind == Link::Kind::kHard) link.address = fields.Address();
  if (link.kind == Link::Kind::kSoft) link.path = AsText(fields.Take(fields.Little(2)));
  return link;
}

void ReadDenseLinks(const Source& source, Bytes link_info, std::vector<Link>& links) {
  Cursor fields = source.Over(link_info, kWhat);
  fields.Version(0, 0);
  if (HasBit(fields.Byte(), 0)) fields.Skip(8);  // The highest creation order.
  const uint64_t heap_address = fields.Address();
  if (heap_address == kNoAddress) return;
  FractalHeap heap(source, heap_address);
  BTree2(source, fields.Address()).ForEach([&](Bytes bytes) {
    Cursor record = source.Over(bytes, kWhat);
    record.Skip(4);  // The hash of the name.
    links.push_back(ParseLink(source, heap.Get(record.rest())));
  });
}

// The oldest kind of group: a version 1 B-tree of lists of entries, whose names are in a local heap.
class SymbolTable {
 public:
  SymbolTable(const Source& source, std::vector<Link>& links) : source_(source), links_(links) {}

  void Read(Bytes message) {
    Cursor fields = source_.Over(message, kWhat);
    const uint64_t tree = fields.Address();
    names_ = ReadLocalHeap(source_, fields.Address());
    ReadNode(tree, std::nullopt);
  }

 private:
  uint64_t address_size() const { return source_.addressing.address_size; }
  uint64_t length_size() const { return source_.addressing.length_size; }

  void ReadNode(uint64_t address, std::optional<int> expected_level) {
    Cursor prefix = source_.At(address, 8, kWhat);
    prefix.ExpectPrefix("TREE");
    const int level = prefix.Byte();
    if (level != expected_level.value_or(level)) prefix.Fail("its B-tree loops");
    const uint64_t size = prefix.Little(2) * (length_size() + address_size());
    for (Cursor node = source_.At(address + 8 + (2 * address_size()), size, kWhat); !node.rest().empty();) {
      node.Length();  // The key.
      level > 0 ? ReadNode(node.Address(), level - 1) : ReadEntries(node.Address());
    }
  }

  void ReadEntries(uint64_t address) {
    constexpr uint64_t kSoftLink = 2;
    Cursor prefix = source_.At(address, 8, kWhat);
    prefix.Expect("SNOD");
    prefix.Version(1, 1);
    prefix.Skip(1);
    const uint64_t size = prefix.Little(2) * (length_size() + address_size() + 24);
    for (Cursor entries = source_.At(address + 8, size, kWhat); !entries.rest().empty();) {
      Link link{.name = TextAt(entries.Length()), .address = entries.Address()};
      const uint64_t cache_type = entries.Little(4);
      entries.Skip(4);
      const Bytes cache = entries.Take(16);
      if (cache_type == kSoftLink) {
        link.kind = Link::Kind::kSoft;
        link.path = TextAt(LoadLittleEndian(cache.first(4)));
      }
      links_.push_back(link);
    }
  }

  std::string_view TextAt(uint64_t offset) const {
    Cursor names = source_.Over(names_, kWhat);
    names.Skip(offset);
    const std::string_view text = names.TerminatedText();
    source_.reader.Charge(text.size() + (2 * sizeof(Link)));
    return text;
  }

  const Source& source_;
  std::vector<Link>& links_;
  Bytes names_;
};

}  // namespace

Bytes ReadLocalHeap(const Source& source, uint64_t address) {
  const uint64_t header_size = 8 + (2 * source.addressing.length_size) + source.addressing.address_size;
  Cursor heap = source.At(address, header_size, "a local heap");
  heap.ExpectPrefix("HEAP");
  heap.Skip(3);
  const uint64_t size = heap.Length();
  heap.Length();  // The free list.
  return source.reader.Read(heap.Address(), size);
}

bool IsGroup(const ObjectHeader& header) {
  return header.Find(MessageType::kLinkInfo) != nullptr || header.Find(MessageType::kSymbolTable) != nullptr;
}

std::vector<Link> ReadLinks(const Source& source, const ObjectHeader& group) {
  std::vector<Link> links;
  for (const Message& message : group.messages) {
    if (message.type == MessageType::kLink) links.push_back(ParseLink(source, message.body));
    if (message.type == MessageType::kLinkInfo) ReadDenseLinks(source, message.body, links);
    if (message.type == MessageType::kSymbolTable) SymbolTable(source, links).Read(message.body);
  }
  if (std::ranges::any_of(links, &std::string_view::empty, &Link::name)) {
    throw Error("{} is damaged: a name is empty", kWhat);
  }
  std::ranges::sort(links, {}, [](const Link& link) { return std::tie(link.creation_order, link.name); });
  return links;
}

}  // namespace beacon::hdf5
