#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "lake/json.h"

namespace beacon::lake {

struct AvroType {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kFixed,
    kRecord,
    kArray,
    kMap,
    kUnion
  };

  Kind kind = Kind::kNull;
  size_t size = 0;  // Of a fixed.
  std::vector<const AvroType*> parts;
  std::vector<std::string> names;  // Of a record's parts.
  size_t weight = 0;               // Its parts, at all depths.
};

// The bytes of one value in an AvroFile, decoded when they are asked for. A value of the wrong kind throws.
class Avro {
 public:
  Avro() = default;
  // Takes the value from the start of `bytes`.
  Avro(const AvroType& type, std::string_view& bytes);

  // False for null, and for a field that the record lacks.
  explicit operator bool() const { return type_ != nullptr && type_->kind != AvroType::Kind::kNull; }

  int64_t Integer() const;
  int64_t IntegerOr(int64_t if_null) const { return *this ? Integer() : if_null; }
  std::string_view Text() const;
  // As Iceberg stores a single value: numbers in little-endian order.
  std::string Binary() const;

  // The same for a number, whatever its width.
  std::string Canonical() const;

  // In a list of records of a key and a value, which is how Iceberg keeps a map. Null if there is none.
  Avro ValueWithKey(int64_t key) const;

  // Of an array or a record. Null has none.
  std::vector<Avro> Parts() const;

 private:
  friend class AvroRecord;

  const AvroType* type_ = nullptr;
  std::string_view bytes_;
};

class AvroRecord {
 public:
  explicit AvroRecord(const Avro& record);

  Avro operator[](std::string_view name) const;
  Avro Need(std::string_view name) const;

 private:
  const AvroType* type_;
  std::vector<Avro> fields_;
};

// A container file.
class AvroFile {
 public:
  explicit AvroFile(Buffer bytes);
  AvroFile(const AvroFile&) = delete;
  AvroFile& operator=(const AvroFile&) = delete;

  const std::vector<Avro>& values() const { return values_; }
  // Empty if it is absent.
  std::string_view Metadata(std::string_view key) const { return metadata_.contains(key) ? metadata_.at(key) : ""; }

 private:
  const AvroType* Parse(Json schema, size_t depth);

  std::deque<Buffer> buffers_;
  std::map<std::string_view, std::string_view> metadata_;
  std::deque<AvroType> types_;
  std::map<std::string, const AvroType*> named_types_;
  std::vector<Avro> values_;
};

// Of a gzip file, or of a raw deflate stream. Throws past `limit` bytes.
Buffer Inflate(Bytes in, bool is_gzip, uint64_t limit);

}  // namespace beacon::lake
