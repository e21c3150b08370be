#include "formats/hdf5/object_header.h"

#include <algorithm>

namespace beacon::hdf5 {
namespace {

constexpr const char* kWhat = "an object header";
constexpr std::string_view kSignature = "OHDR";

class HeaderReader {
 public:
  explicit HeaderReader(const Source& source) : source_(source) { header_.messages.reserve(kUsualMessages); }

  ObjectHeader Read(uint64_t address) && {
    is_old_ = AsText(source_.reader.Read(address, kSignature.size())) != kSignature;
    is_old_ ? ReadOldStart(address) : ReadNewStart(address);
    // The list grows as it is read. A loop of continuations runs into the reader's budget.
    for (size_t next = 0; next < header_.messages.size();) {
      const Message message = header_.messages[next++];
      if (message.type == MessageType::kContinuation) ReadContinuation(message.body);
    }
    return std::move(header_);
  }

 private:
  static constexpr size_t kUsualMessages = 24;

  void ReadOldStart(uint64_t address) {
    constexpr uint64_t kOldPrefixSize = 16;
    Cursor prefix = source_.At(address, kOldPrefixSize, kWhat);
    prefix.Version(1, 1);
    prefix.Skip(7);  // The numbers of messages and of links to the object.
    const uint64_t size = prefix.Little(4);
    ReadMessages(source_.At(address + kOldPrefixSize, size, kWhat), address + kOldPrefixSize + size);
  }

  void ReadNewStart(uint64_t address) {
    Cursor prefix = source_.At(address + kSignature.size(), 2, kWhat);
    prefix.Version(2, 2);
    const uint8_t flags = prefix.Byte();
    has_creation_order_ = HasBit(flags, 2);
    // Optional times, and limits on compact attributes, come before the size.
    const uint64_t size_at = kPrefixSize + 1 + (HasBit(flags, 5) ? 16 : 0) + (HasBit(flags, 4) ? 4 : 0);
    const uint64_t width = uint64_t{1} << (flags & 3);
    const uint64_t size = CheckedAdd(size_at + width, source_.At(address + size_at, width, kWhat).Little(width));
    Cursor block = source_.Checked(address, size, kWhat);
    block.Skip(size_at + width);
    ReadMessages(block, address + size);
  }

  void ReadContinuation(Bytes body) {
    Cursor fields = source_.Over(body, kWhat);
    const uint64_t address = fields.Address();
    const uint64_t size = fields.Length() - (is_old_ ? 0 : kChecksumSize);
    Cursor block = is_old_ ? source_.At(address, size, kWhat) : source_.Checked(address, size, kWhat);
    if (!is_old_) block.Expect("OCHK");
    ReadMessages(block, address + size);
  }

  // `end` is the address at which the block's bytes end.
  void ReadMessages(Cursor block, uint64_t end) {
    const size_t new_prefix_size = has_creation_order_ ? 6 : 4;
    while (block.rest().size() >= (is_old_ ? 8 : new_prefix_size)) {
      const uint64_t type = block.Little(is_old_ ? 2 : 1);
      const uint64_t size = block.Little(2);
      const uint8_t flags = block.Byte();
      if (is_old_) block.Skip(3);
      const Message message{.type = static_cast<MessageType>(type),
                            .is_shared = HasBit(flags, 1),
                            .creation_order = static_cast<uint16_t>(block.Little(has_creation_order_ ? 2 : 0)),
                            .address = end - block.rest().size(),
                            .body = block.Take(size)};
      if (type > static_cast<uint64_t>(MessageType::kLastKnown)) {
        if (HasBit(flags, 7)) block.Fail(std::format("it needs a message of the unknown type {}", type));
      } else if (message.type != MessageType::kNil) {
        source_.reader.Charge(2 * sizeof(Message));
        header_.messages.push_back(message);
      }
    }
  }

  const Source& source_;
  bool is_old_ = false;
  bool has_creation_order_ = false;
  ObjectHeader header_;
};

}  // namespace

const Message* ObjectHeader::Find(MessageType type) const {
  const auto found = std::ranges::find(messages, type, &Message::type);
  return found == messages.end() ? nullptr : &*found;
}

ObjectHeader ReadObjectHeader(const Source& source, uint64_t address) { return HeaderReader(source).Read(address); }

}  // namespace beacon::hdf5
