#pragma once

#include <vector>

#include "formats/hdf5/cursor.h"

namespace beacon::hdf5 {

enum class MessageType : uint8_t {
  kNil = 0x00,
  kDataspace = 0x01,
  kLinkInfo = 0x02,
  kDatatype = 0x03,
  kOldFillValue = 0x04,
  kFillValue = 0x05,
  kLink = 0x06,
  kExternalFiles = 0x07,
  kLayout = 0x08,
  kFilters = 0x0B,
  kAttribute = 0x0C,
  kSharedMessageTable = 0x0F,
  kContinuation = 0x10,
  kSymbolTable = 0x11,
  kAttributeInfo = 0x15,
  kLastKnown = 0x18,
};

struct Message {
  MessageType type = MessageType::kNil;
  bool is_shared = false;  // Then the body says where the message is: see SharedMessages.
  uint16_t creation_order = 0;
  uint64_t address = 0;  // Of the body.
  Bytes body;
};

// The messages that make up a group, a dataset or a named type.
struct ObjectHeader {
  std::vector<Message> messages;

  // The first of its type, or null.
  const Message* Find(MessageType type) const;
};

ObjectHeader ReadObjectHeader(const Source& source, uint64_t address);

}  // namespace beacon::hdf5
