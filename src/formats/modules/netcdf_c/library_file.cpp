#include "formats/modules/netcdf_c/library_file.h"

#include <H5Epublic.h>
#include <netcdf.h>
#include <netcdf_mem.h>

#include <algorithm>
#include <cstdlib>

#include "common/error.h"
#include "formats/hdf5/hdf5.h"

namespace beacon::netcdf_c {
namespace {

constexpr uint64_t kLargestFile = uint64_t{2} << 30;
constexpr std::string_view kAdvice = "read it without use_rust_reader => false";

std::mutex& LibraryMutex() {
  static std::mutex mutex;
  return mutex;
}

class Image final : public File {
 public:
  explicit Image(const File& file) : File(file.info()) {
    // netCDF-c takes a classic header in blocks, and fails if the last of them ends past the memory.
    constexpr uint64_t kPadding = 8 << 10;
    const MutableBytes bytes = bytes_.Reset(size() + kPadding);
    file.Read(0, bytes.first(size()));
    std::ranges::fill(bytes.last(kPadding), 0);
  }

  void Read(uint64_t offset, MutableBytes out) const override {
    CheckRange({offset, out.size()});
    std::ranges::copy(bytes_.bytes().subspan(offset, out.size()), out.begin());
  }
  void Release() const override {}

  MutableBytes padded_bytes() { return bytes_.bytes(); }

 private:
  Buffer bytes_;
};

}  // namespace

LibraryLock::LibraryLock() : lock_(LibraryMutex()) {
  // An .ncrc file, even in the working folder, can make netCDF-c load libraries. Only this variable stops it.
  static const int ignores_settings = setenv("NCRCENV_IGNORE", "1", 0);
  if (ignores_settings != 0) throw Error("cannot set up netCDF-c");
  // libhdf5 prints its errors unless each thread tells it not to.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void Check(int status) {
  if (status == NC_ENOFILTER) throw Error("netCDF-c has no plugin for one of its filters; {}", kAdvice);
  if (status != NC_NOERR) throw Error("netCDF-c cannot read it ({})", nc_strerror(status));
}

LibraryFile::LibraryFile(std::shared_ptr<const File> file) : File(file->info()), file_(std::move(file)) {
  if (size() > kLargestFile) throw Error("the netCDF-c reader takes files of up to 2 GiB; {}", kAdvice);
}

LibraryFile::~LibraryFile() { Release(); }

void LibraryFile::Release() const {
  const std::scoped_lock lock(LibraryMutex());
  if (root_) nc_close(*root_);
  root_.reset();
  image_.reset();
  file_->Release();
}

int LibraryFile::GroupId(const LibraryLock& /*lock*/, const std::string& path) const {
  if (!root_) root_ = Open();
  int group = *root_;
  if (!path.empty()) Check(nc_inq_grp_full_ncid(*root_, path.c_str(), &group));
  return group;
}

int LibraryFile::Open() const {
  const auto image = std::make_shared<Image>(*file_);
  file_->Release();
  // libhdf5 would open the files that this one names, and netCDF-c would follow a loop of links without end.
  MetadataReader reader(image);
  WithErrorContext([] { return "the netCDF-c reader refuses the file"; }, [&] { hdf5::RequireSelfContained(reader); });
  int root = 0;
  const MutableBytes bytes = image->padded_bytes();
  Check(nc_open_mem("memory", NC_NOWRITE, bytes.size(), bytes.data(), &root));
  image_ = image;
  return root;
}

}  // namespace beacon::netcdf_c
