#pragma once

#include <string>
#include <string_view>

#include "scan/file_schema.h"

namespace beacon {

// Compressed.
std::string EncodeSchema(const FileSchema& schema);

const FileSchema* DecodeSchema(std::string_view record, SchemaPool& pool);

}  // namespace beacon
