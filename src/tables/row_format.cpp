#include "tables/row_format.h"

#include <algorithm>
#include <array>

#include "common/text.h"

namespace beacon {

std::span<const RowFormat> RowFormats() {
  static const std::array formats{
      RowFormat{"parquet", "read_parquet", {".parquet", ".parq", ".pq"}},
      RowFormat{"geoparquet", "read_geoparquet", {".geoparquet", ".parquet"}},
      RowFormat{"csv", "read_csv", {".csv", ".tsv", ".csv.gz", ".tsv.gz", ".csv.zst", ".tsv.zst"}},
      RowFormat{"arrow", "read_arrow", {".arrow", ".arrows", ".feather", ".ipc"}},
      RowFormat{"odv", "read_odv_ascii", {".txt", ".odv", ".txt.zst", ".odv.zst", ".txt.gz", ".odv.gz"}},
  };
  return formats;
}

const RowFormat* RowFormatOfPath(std::string_view path) {
  const std::span<const RowFormat> formats = RowFormats();
  const auto found =
      std::ranges::find_if(formats, [&](const RowFormat& format) { return HasEnding(path, format.extensions); });
  return found == formats.end() ? nullptr : &*found;
}

}  // namespace beacon
