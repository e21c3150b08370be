#pragma once

#include <string>
#include <string_view>

namespace beacon {

// Quotes only where needed. The empty string is quoted, since an empty field is NULL.
void AppendCsvField(std::string_view text, std::string& out);

void AppendJsonString(std::string_view text, std::string& out);

// Appends JSON text on one line, with null for NaN and the infinities, which JSON lacks.
void AppendStrictJson(std::string_view json, std::string& out);

}  // namespace beacon
