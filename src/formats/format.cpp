#include "formats/format.h"

#include <algorithm>
#include <array>

#include "array/codecs/byte_reader.h"
#include "common/text.h"
#include "formats/atlas/atlas.h"
#include "formats/bbf/bbf.h"
#include "formats/hdf5/hdf5.h"
#include "formats/icechunk/icechunk.h"
#include "formats/metadata_reader.h"
#include "formats/module.h"
#include "formats/netcdf3/netcdf3.h"
#include "formats/zarr/zarr.h"

namespace beacon {
namespace {

// What people find in place of a netCDF file, told by its first bytes.
std::string_view DescribeOtherFile(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("\x0e\x03\x13\x01")) return "it is an HDF4 file";
  if (start.starts_with("\x1f\x8b")) return "it is compressed with gzip, so unpack it first";
  if (start.starts_with("PK\x03\x04")) return "it is a ZIP archive, so unpack it first";
  if (start.starts_with("GRIB")) return "it is a GRIB file";
  if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer";
  if (Trim(start).starts_with('<')) return "it is HTML or XML, perhaps from a failed download";
  return "it has neither the netCDF nor the HDF5 signature";
}

template <typename Named>
void RequireDistinctNames(const std::vector<Named>& items, std::string_view kind) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  std::ranges::sort(names);
  const auto twice = std::ranges::adjacent_find(names);
  if (twice != names.end()) throw Error("two {} have the name '{}'", kind, *twice);
}

Dataset OpenBySignature(MetadataReader& reader, const Store& store) {
  constexpr uint64_t kSniffed = 32;
  const std::string_view start = AsText(reader.Read(0, std::min(kSniffed, reader.file()->size())));
  if (start.starts_with("CDF")) return netcdf3::Open(reader);
  if (std::optional<Dataset> dataset = hdf5::Open(reader, store)) return std::move(*dataset);
  throw Error("not a netCDF file: {}", DescribeOtherFile(start));
}

Dataset OpenNetcdf(const Store& store, const FileInfo& info) {
  MetadataReader reader(store.Open(info));
  Dataset dataset = OpenBySignature(reader, store);
  RequireDistinctNames(dataset.dimensions, "dimensions");
  RequireDistinctNames(dataset.variables, "variables");
  return dataset;
}

Dataset OpenZarr(const Store& store, const FileInfo& info) {
  Dataset dataset = zarr::Open(store, info);
  RequireDistinctNames(dataset.variables, "variables");
  return dataset;
}

Dataset OpenTiff(const Store& store, const FileInfo& info) { return OpenWithModule("tiff", store, info); }

}  // namespace

std::span<const Format> Formats() {
  static const std::array formats{
      Format{.name = "netcdf",
             .extensions = {".nc", ".nc4", ".nc3", ".nc5", ".cdf", ".netcdf"},
             .open = OpenNetcdf,
             .own_reader_variable = "BEACON_NETCDF_USE_RUST_READER"},
      Format{.name = "hdf5",
             .extensions = {".h5", ".hdf5", ".he5", ".hdf"},
             .open = OpenNetcdf,
             .own_reader_variable = "BEACON_HDF5_USE_RUST_READER"},
      Format{.name = "zarr",
             .extensions = {".zarr", "/zarr.json", "/.zmetadata", "/.zgroup", "/.zarray"},
             .open = OpenZarr,
             .folders_in = zarr::StoresIn},
      Format{.name = "tiff", .extensions = {".tif", ".tiff", ".gtiff", ".btf"}, .open = OpenTiff},
      Format{.name = "icechunk", .open_container = icechunk::Open, .is_repository = true},
      Format{.name = "atlas",
             .extensions = {".atlas", "/atlas.json", "/atlas.json.zst", "/atlas.json.lz4", "/atlas.msgpack",
                            "/atlas.msgpack.zst", "/atlas.msgpack.lz4"},
             .open_container = atlas::Open,
             .folders_in = atlas::StoresIn},
      Format{.name = "bbf", .extensions = {".bbf"}, .open_container = bbf::Open},
  };
  return formats;
}

const Format* FormatOfPath(std::string_view path) {
  const std::string lower = '/' + AsciiLower(path.substr(0, path.find_last_not_of('/') + 1));
  for (const Format& format : Formats()) {
    if (std::ranges::any_of(format.extensions, [&](auto ending) { return lower.ends_with(ending); })) return &format;
  }
  return nullptr;
}

}  // namespace beacon
