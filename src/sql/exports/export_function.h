#pragma once

#include <map>
#include <string>

#include "duckdb/main/extension/extension_loader.hpp"
#include "sql/exports/export_file.h"

namespace beacon {

// What the copy functions of our own formats are bound with.
struct ExportInfo final : duckdb::CopyFunctionInfo {
  explicit ExportInfo(ExportFormat format) : format(std::move(format)) {}

  ExportFormat format;
  ExportRequest request;  // Empty at DuckDB's first binding, which cannot know it.
};

// COPY ... TO for each format that DuckDB lacks.
void RegisterExports(duckdb::ExtensionLoader& loader);

}  // namespace beacon
