#include "scan/source.h"

#include <chrono>
#include <format>

#include "common/error.h"
#include "common/text.h"
#include "formats/module.h"
#include "formats/zarr/zarr.h"
#include "scan/index/chunk_indexes.h"
#include "scan/members.h"
#include "scan/read_ahead.h"
#include "scan/share.h"
#include "storage/glob.h"

namespace beacon {
namespace {

// Its entry files mean nothing without their folders.
bool IsZarr(const Format& format) { return format.name == "zarr"; }

}  // namespace

Listing Source::ListFiles(Runtime& runtime) const {
  Listing listing{.started_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()};
  if (format != nullptr && format->is_repository) {
    if (paths.size() != 1) throw Error("read_{} takes one folder", format->name);
    listing.files.push_back({.path = PlainFolder(paths[0]), .is_folder = true});
    return listing;
  }
  DatasetFinder finder{.description = "array files", .check_cancelled = [&] { runtime.CheckCancelled(); }};
  const auto is_other = [&](const FileInfo& file) { return is_also_listed && is_also_listed(file.path); };
  finder.accepts_file = [&](const FileInfo& file) {
    const Format* found = FormatOfPath(file.path);
    if (found == nullptr) return is_other(file);
    return !IsZarr(*found) && (format == nullptr || found == format);
  };
  if (format == nullptr || format->folders_in != nullptr)
    finder.folders = (format != nullptr ? format->folders_in : zarr::StoresIn)(*store);
  if (format != nullptr && IsZarr(*format)) {
    finder.description = "Zarr stores (folders with a zarr.json, .zgroup or .zarray)";
  } else if (format != nullptr) {
    const std::vector<std::string> extensions(format->extensions.begin(), format->extensions.end());
    finder.description = std::format("{} files ({})", format->name, Join(extensions, ", "));
  }
  finder.parallel = ParallelOnFiles(IsRemote(*this), runtime);
  finder.may_find_none = lists_known_formats;
  listing.files = ExpandPaths(*store, paths, finder);
  if (lists_known_formats)
    std::erase_if(listing.files,
                  [&](const FileInfo& file) { return FormatOfPath(file.path) == nullptr && !is_other(file); });
  return listing;
}

Listing Source::ListDatasets(Runtime& runtime) const {
  Listing listing = share ? Listing{share->files} : ListFiles(runtime);
  OpenContainers(*this, runtime, listing);
  if (!share || listing.members.empty()) return listing;
  std::map<std::string_view, size_t> firsts;
  for (size_t i = 0; i < listing.members.size(); i += listing.members[i].container->size())
    firsts.emplace(listing.members[i].container->file.path, i);
  Listing own;
  for (const Share::Piece& piece : share->pieces) {
    const std::string& path = share->files.at(piece.file).path;
    const Container* container = firsts.contains(path) ? listing.members[firsts.at(path)].container.get() : nullptr;
    if (container == nullptr || piece.member >= container->size())
      throw Error("{}: it has changed since the query was split", path);
    own.files.push_back(listing.files[firsts.at(path) + piece.member]);
    own.members.push_back(listing.members[firsts.at(path) + piece.member]);
  }
  return own;
}

const Format& Source::FormatOf(const FileInfo& file) const {
  const Format* found = format != nullptr ? format : FormatOfPath(file.path);
  return found != nullptr ? *found : Formats().front();
}

std::shared_ptr<const Table> Source::Open(const FileInfo& file, const Member* member) const {
  LoadChunkIndexes(*this, file);
  const auto open = [&] {
    if (member != nullptr) return std::make_shared<const Table>(member->container->Open(member->number), options);
    Dataset dataset = uses_netcdf_c ? OpenWithModule("netcdf_c", *store, file) : FormatOf(file).open(*store, file);
    return std::make_shared<const Table>(std::move(dataset), options);
  };
  std::shared_ptr<const Table> table = WithErrorContext([&] { return file.path; }, open);
  ReleaseFiles(*table);
  return table;
}

void ReleaseFiles(const Table& table) {
  for (const auto& file : table.dataset().files) file->Release();
}

}  // namespace beacon
