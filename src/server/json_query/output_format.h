#pragma once

#include <cstdint>
#include <string>

#include "server/json.h"
#include "sql/output/output_target.h"

namespace beacon::server {

// How a result is to be sent.
struct OutputFormat {
  enum class Kind : uint8_t { kArrowStream, kArrowFile, kCsv, kJson, kFile, kZippedFile };

  // From the `output` of a request, which may be null.
  static OutputFormat Of(const Json* output);

  Kind kind = Kind::kArrowStream;
  std::string content_type = "application/vnd.apache.arrow.stream";
  std::string file_name;  // Empty if it is not an attachment.
  OutputTarget target;    // For a file, without its path.
};

}  // namespace beacon::server
