#include "scan/index/schema_record.h"

#include <zstd.h>

#include "array/codecs/byte_reader.h"
#include "array/codecs/compressors.h"
#include "scan/index/record.h"

namespace beacon {

std::string EncodeSchema(const FileSchema& schema) {
  std::string plain;
  Put<uint64_t>(schema.dimensions().size(), plain);
  for (const std::string& dimension : schema.dimensions()) PutText(dimension, plain);
  for (const ColumnInfo& column : schema.columns()) {
    for (const std::string* text : {&column.name, &column.units, &column.notice, &column.problem})
      PutText(*text, plain);
    Put(column.type, plain);
    Put(column.kind, plain);
    Put(column.is_hidden, plain);
    Put(column.owner, plain);
    Put(column.attribute, plain);
  }
  std::string compressed(ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compress(compressed.data(), compressed.size(), plain.data(), plain.size(), 1);
  if (ZSTD_isError(size) != 0) throw Error("cannot compress a schema: {}", ZSTD_getErrorName(size));
  std::string record;
  Put<uint32_t>(plain.size(), record);
  return record.append(compressed, 0, size);
}

const FileSchema* DecodeSchema(std::string_view record, SchemaPool& pool) {
  Buffer plain;
  plain.Reset(RecordReader(record).Get<uint32_t>());
  plain.Truncate(DecodeZstd(AsBytes(record.substr(sizeof(uint32_t))), plain.bytes()));
  RecordReader reader(AsText(plain.bytes()));
  std::vector<std::string> dimensions;
  for (auto left = reader.Get<uint64_t>(); left > 0; --left) dimensions.emplace_back(reader.GetText());
  std::vector<ColumnInfo> columns;
  while (!reader.is_at_end()) {
    ColumnInfo& column = columns.emplace_back();
    for (std::string* text : {&column.name, &column.units, &column.notice, &column.problem}) *text = reader.GetText();
    column.type = reader.Get<ColumnType>();
    column.kind = reader.Get<ColumnKind>();
    column.is_hidden = reader.Get<bool>();
    column.owner = reader.Get<uint32_t>();
    column.attribute = reader.Get<uint32_t>();
  }
  return pool.Intern(std::move(columns), std::move(dimensions));
}

}  // namespace beacon
