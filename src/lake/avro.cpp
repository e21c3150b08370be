#include "lake/avro.h"

#include <libdeflate.h>

#include <algorithm>

#include "array/codecs/byte_reader.h"
#include "array/codecs/compressors.h"
#include "common/error.h"
#include "snappy.h"

namespace beacon::lake {
namespace {

using Kind = AvroType::Kind;

constexpr size_t kDeepest = 32;
constexpr size_t kSyncBytes = 16;
constexpr uint64_t kMostBytes = uint64_t{1} << 30;

[[noreturn]] void Fail(std::string_view cause) { throw Error("the Avro file is damaged: {}", cause); }

std::string_view Take(std::string_view& bytes, uint64_t size) {
  if (size > bytes.size()) Fail("it ends too early");
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

int64_t TakeInteger(std::string_view& bytes) {
  uint64_t zigzag = 0;
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), 10); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    zigzag |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte >= 0x80) continue;
    bytes.remove_prefix(i + 1);
    return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  Fail("a number does not end");
}

std::string_view TakeText(std::string_view& bytes) { return Take(bytes, TakeInteger(bytes)); }

// Every item here takes at least a byte.
template <typename TakeItem>
void TakeBlocks(std::string_view& bytes, const TakeItem& take_item) {
  for (int64_t count = TakeInteger(bytes); count != 0; count = TakeInteger(bytes)) {
    if (count < 0) TakeInteger(bytes);
    const uint64_t items = count < 0 ? 0 - static_cast<uint64_t>(count) : count;
    if (items > bytes.size()) Fail("a list is longer than the file");
    for (uint64_t i = 0; i < items; ++i) take_item();
  }
}

const AvroType& TakeBranch(const AvroType& type, std::string_view& bytes) {
  if (type.kind != Kind::kUnion) return type;
  const uint64_t branch = TakeInteger(bytes);
  if (branch >= type.parts.size()) Fail("a union has no such branch");
  return *type.parts[branch];
}

void Skip(const AvroType& type, std::string_view& bytes) {
  switch (type.kind) {
    case Kind::kNull:
      break;
    case Kind::kInt:
    case Kind::kLong:
      TakeInteger(bytes);
      break;
    case Kind::kBytes:
      TakeText(bytes);
      break;
    case Kind::kRecord:
      for (const AvroType* field : type.parts) Skip(*field, bytes);
      break;
    case Kind::kArray:
    case Kind::kMap:
      TakeBlocks(bytes, [&] {
        if (type.kind == Kind::kMap) TakeText(bytes);
        Skip(*type.parts[0], bytes);
      });
      break;
    case Kind::kUnion:
      Skip(TakeBranch(type, bytes), bytes);
      break;
    default:
      Take(bytes, type.size);
  }
}

Buffer Decompress(std::string_view codec, std::string_view block, uint64_t limit) {
  if (codec == "deflate") return Inflate(AsBytes(block), false, limit);
  if (codec == "zstandard") return DecodeZstdOfUnknownSize(AsBytes(block), limit);
  if (codec != "snappy") throw Error("the Avro codec '{}' is not supported", codec);
  const std::string_view packed = Take(block, block.size() - sizeof(uint32_t));
  Buffer out;
  size_t size = 0;
  if (!duckdb_snappy::GetUncompressedLength(packed.data(), packed.size(), &size) || size > limit ||
      !duckdb_snappy::RawUncompress(packed.data(), packed.size(), reinterpret_cast<char*>(out.Reset(size).data())) ||
      libdeflate_crc32(0, out.data(), size) != LoadBigEndian(AsBytes(block)))
    Fail("a block is not valid snappy");
  return out;
}

}  // namespace

Buffer Inflate(Bytes in, bool is_gzip, uint64_t limit) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decoder(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  Buffer out;
  for (uint64_t room = std::min<uint64_t>((in.size() * 16) + 4096, limit);; room = std::min(room * 4, limit)) {
    size_t size = 0;
    const auto result = (is_gzip ? libdeflate_gzip_decompress : libdeflate_deflate_decompress)(
        decoder.get(), in.data(), in.size(), out.Reset(room).data(), room, &size);
    if (result == LIBDEFLATE_SUCCESS) return Buffer(out.bytes().first(size));
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) throw Error("its compressed data are damaged");
    if (room == limit) throw Error("it holds more than the limit of {} MiB of metadata", kMostBytes >> 20);
  }
}

Avro::Avro(const AvroType& type, std::string_view& bytes) : type_(&TakeBranch(type, bytes)), bytes_(bytes) {
  Skip(*type_, bytes);
  bytes_.remove_suffix(bytes.size());
}

int64_t Avro::Integer() const {
  if (*this && type_->kind == Kind::kBoolean) return bytes_[0];
  if (!*this || (type_->kind != Kind::kInt && type_->kind != Kind::kLong)) Fail("expected an integer");
  std::string_view rest = bytes_;
  return TakeInteger(rest);
}

std::string_view Avro::Text() const {
  if (!*this || type_->kind != Kind::kBytes) Fail("expected text");
  std::string_view rest = bytes_;
  return TakeText(rest);
}

std::string Avro::Binary() const {
  if (!*this || type_->kind >= Kind::kRecord) Fail("expected a single value");
  if (type_->kind != Kind::kInt && type_->kind != Kind::kLong)
    return std::string(type_->kind == Kind::kBytes ? Text() : bytes_);
  const int64_t number = Integer();
  return {reinterpret_cast<const char*>(&number), type_->kind == Kind::kInt ? sizeof(int32_t) : sizeof(int64_t)};
}

std::string Avro::Canonical() const {
  std::string bytes = Binary();
  if (type_->kind == Kind::kInt || type_->kind == Kind::kLong) return std::to_string(Integer());
  const uint64_t bits = LoadLittleEndian(AsBytes(bytes).first(std::min<size_t>(bytes.size(), 8)));
  if (type_->kind == Kind::kFloat) return std::format("{}", double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  if (type_->kind == Kind::kDouble) return std::format("{}", std::bit_cast<double>(bits));
  // A decimal, without the bytes that only repeat its sign.
  while (type_->kind == Kind::kFixed && bytes.size() > 1 &&
         bytes[0] == (static_cast<uint8_t>(bytes[1]) >= 0x80 ? '\xff' : '\0'))
    bytes.erase(0, 1);
  return bytes;
}

Avro Avro::ValueWithKey(int64_t key) const {
  Avro found;
  if (!*this) return found;
  if (type_->kind != Kind::kArray || type_->parts[0]->kind != Kind::kRecord || type_->parts[0]->parts.size() != 2)
    Fail("expected a map");
  const std::vector<const AvroType*>& pair = type_->parts[0]->parts;
  std::string_view rest = bytes_;
  TakeBlocks(rest, [&] {
    const int64_t own = Avro(*pair[0], rest).Integer();
    const Avro value(*pair[1], rest);
    if (own == key) found = value;
  });
  return found;
}

std::vector<Avro> Avro::Parts() const {
  std::vector<Avro> parts;
  std::string_view rest = bytes_;
  if (!*this) return parts;
  if (type_->kind == Kind::kArray) {
    TakeBlocks(rest, [&] { parts.emplace_back(*type_->parts[0], rest); });
    return parts;
  }
  if (type_->kind != Kind::kRecord) Fail("expected a list or a record");
  parts.reserve(type_->parts.size());
  for (const AvroType* field : type_->parts) parts.emplace_back(*field, rest);
  return parts;
}

AvroRecord::AvroRecord(const Avro& record) : type_(record.type_), fields_(record.Parts()) {
  if (!record || type_->kind != Kind::kRecord) Fail("expected a record");
}

Avro AvroRecord::operator[](std::string_view name) const {
  const auto found = std::ranges::find(type_->names, name);
  return found != type_->names.end() ? fields_[found - type_->names.begin()] : Avro();
}

Avro AvroRecord::Need(std::string_view name) const {
  const Avro field = (*this)[name];
  if (!field) Fail(std::format("'{}' is missing", name));
  return field;
}

const AvroType* AvroFile::Parse(Json schema, size_t depth) {
  static const std::map<std::string_view, AvroType> plain{
      {"null", {Kind::kNull}},        {"boolean", {Kind::kBoolean, 1}}, {"int", {Kind::kInt}},
      {"enum", {Kind::kInt}},         {"long", {Kind::kLong}},          {"float", {Kind::kFloat, 4}},
      {"double", {Kind::kDouble, 8}}, {"bytes", {Kind::kBytes}},        {"string", {Kind::kBytes}}};
  if (depth > kDeepest) Fail("its schema is nested too deeply");
  if (schema.is_object() && !schema.Need("type").is_text()) return Parse(schema["type"], depth + 1);
  const std::string name =
      schema.is_object() || schema.is_text() ? (schema.is_text() ? schema : schema["type"]).TextOr("") : "union";
  if (plain.contains(name)) return &plain.at(name);
  if (const auto named = named_types_.find(name.substr(name.rfind('.') + 1));
      schema.is_text() && named != named_types_.end())
    return named->second;
  AvroType type;
  if (name == "union") {
    type.kind = Kind::kUnion;
    for (const Json branch : schema.Items()) type.parts.push_back(Parse(branch, depth + 1));
  } else if (name == "array" || name == "map") {
    type = {name == "map" ? Kind::kMap : Kind::kArray,
            0,
            {Parse(schema.Need(name == "map" ? "values" : "items"), depth + 1)}};
  } else if (name == "fixed") {
    type = {Kind::kFixed, static_cast<size_t>(schema.Need("size").Integer())};
  } else if (name == "record") {
    type.kind = Kind::kRecord;
    for (const Json field : schema.Need("fields").Items()) {
      type.names.emplace_back(field.Need("name").Text());
      type.parts.push_back(Parse(field.Need("type"), depth + 1));
    }
  } else {
    Fail(std::format("it has no type '{}'", name));
  }
  // A name lets a short schema describe a value of very many parts, even in no bytes.
  for (const AvroType* part : type.parts) type.weight += part->weight + 1;
  if (type.weight > 10'000) Fail("its schema is too large");
  const AvroType* kept = &types_.emplace_back(std::move(type));
  if (const std::string own = schema.is_object() ? schema["name"].TextOr("") : ""; !own.empty())
    named_types_[own.substr(own.rfind('.') + 1)] = kept;
  return kept;
}

AvroFile::AvroFile(Buffer bytes) {
  std::string_view rest = AsText(buffers_.emplace_back(std::move(bytes)).bytes());
  if (!rest.starts_with("Obj\1")) throw Error("it is not an Avro file");
  rest.remove_prefix(4);
  TakeBlocks(rest, [&] {
    const std::string_view key = TakeText(rest);
    metadata_[key] = TakeText(rest);
  });
  const AvroType& type = *Parse(JsonText(Metadata("avro.schema")).root(), 0);
  const std::string_view codec = Metadata("avro.codec");
  const std::string_view sync = Take(rest, kSyncBytes);
  for (uint64_t room = kMostBytes; !rest.empty();) {
    const uint64_t count = TakeInteger(rest);
    std::string_view block = TakeText(rest);
    if (Take(rest, kSyncBytes) != sync) Fail("a block does not end in the file's marker");
    if (!codec.empty() && codec != "null")
      block = AsText(buffers_.emplace_back(Decompress(codec, block, room)).bytes());
    room -= std::min<uint64_t>(room, block.size());
    if (count > block.size()) Fail("a block has more values than bytes");
    for (uint64_t i = 0; i < count; ++i) values_.emplace_back(type, block);
    if (!block.empty()) Fail("a block has more bytes than values");
  }
}

}  // namespace beacon::lake
