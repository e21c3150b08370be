#include <H5public.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <map>

#include "formats/modules/netcdf_c/library_file.h"
#include "formats/netcdf_writer.h"

namespace beacon::netcdf_c {
namespace {

void CheckWritten(int status) {
  if (status != NC_NOERR) throw Error("netCDF-c cannot write it ({})", nc_strerror(status));
}

nc_type TypeOf(ElementType type) {
  constexpr std::array kTypes{NC_BYTE,   NC_UBYTE, NC_SHORT,  NC_USHORT, NC_INT,  NC_UINT,  NC_INT64,
                              NC_UINT64, NC_FLOAT, NC_DOUBLE, NC_BYTE,   NC_CHAR, NC_STRING};
  return kTypes.at(static_cast<size_t>(type));
}

class Writer final : public ArrayWriter {
 public:
  explicit Writer(const NewDataset& dataset) : dataset_(dataset) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  ~Writer() override {
    const LibraryLock lock;
    if (file_) nc_close(*file_);
  }

  void Define(const std::string& path) {
    const LibraryLock lock;
    int file = 0;
    CheckWritten(nc_create(path.c_str(), NC_NETCDF4 | NC_NOCLOBBER, &file));
    file_ = file;
    for (const Dimension& dimension : dataset_.dimensions) {
      CheckWritten(nc_def_dim(file, dimension.name.c_str(), dimension.size, &dimensions_.emplace_back()));
    }
    for (const NewVariable& variable : dataset_.variables) {
      WithErrorContext([&] { return std::format("'{}'", variable.name); }, [&] { Define(variable); });
    }
    for (const Attribute& attribute : dataset_.attributes) Put(NC_GLOBAL, attribute);
    CheckWritten(nc_enddef(file));
  }

  void Write(size_t variable, const Box& box, const uint8_t* elements) override {
    const NewVariable& definition = dataset_.variables[variable];
    Box whole = box;
    const void* data = elements;
    std::string characters;
    std::vector<const char*> strings;
    if (definition.type == ElementType::kText) {
      const std::span texts(reinterpret_cast<const std::string_view*>(elements), CellCount(box.extent));
      const size_t width = definition.text_width;
      for (const std::string_view text : texts) {
        if (text.find('\0') != std::string_view::npos)
          throw Error("'{}' has a NUL character, which netCDF cannot hold", definition.name);
        characters.append(text).append(width != 0 ? width - text.size() : 1, '\0');
      }
      for (size_t i = 0, at = 0; width == 0 && i < texts.size(); at += texts[i++].size() + 1)
        strings.push_back(&characters[at]);
      whole.origin.push_back(0);
      whole.extent.push_back(width);
      data = width != 0 ? static_cast<const void*>(characters.data()) : static_cast<const void*>(strings.data());
    }
    const LibraryLock lock;
    CheckWritten(
        nc_put_vara(file_.value(), static_cast<int>(variable), whole.origin.data(), whole.extent.data(), data));
  }

  void Close() override {
    const LibraryLock lock;
    CheckWritten(nc_close(std::exchange(file_, std::nullopt).value()));
  }

 private:
  int WidthDimension(uint64_t width) {
    const auto [entry, is_new] = widths_.try_emplace(width);
    std::string name = std::format("string{}", width);
    while (std::ranges::count(dataset_.variables, name, &NewVariable::name) > 0) name += '_';
    if (is_new) CheckWritten(nc_def_dim(*file_, name.c_str(), width, &entry->second));
    return entry->second;
  }

  void Define(const NewVariable& variable) {
    std::vector<int> dimensions(variable.dimensions.size());
    std::ranges::transform(variable.dimensions, dimensions.begin(), [&](size_t number) { return dimensions_[number]; });
    Shape chunks = variable.chunk_shape;
    const bool is_padded = variable.text_width != 0;
    if (is_padded) {
      dimensions.push_back(WidthDimension(variable.text_width));
      chunks.push_back(variable.text_width);
    }
    const nc_type type = is_padded ? NC_CHAR : TypeOf(variable.type);
    int id = 0;
    CheckWritten(
        nc_def_var(*file_, variable.name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(), &id));
    if (type != NC_STRING) CheckWritten(nc_def_var_fill(*file_, id, NC_NOFILL, nullptr));  // Every cell is written.
    if (dataset_.compression_level > 0 && type != NC_STRING) {
      CheckWritten(nc_def_var_chunking(*file_, id, NC_CHUNKED, chunks.data()));
      CheckWritten(nc_def_var_deflate(*file_, id, 1, 1, dataset_.compression_level));
      CheckWritten(nc_set_var_chunk_cache(*file_, id, 1, 1, 1));  // Whole chunks need none.
    }
    if (!variable.fill.empty()) Put(id, variable.FillAttribute());
    for (const Attribute& attribute : variable.attributes) Put(id, attribute);
    // These two are how xarray and netCDF4 tell text and booleans.
    if (is_padded) Put(id, {.name = "_Encoding", .texts = {"utf-8"}});
    if (variable.type == ElementType::kBool) Put(id, {.name = "dtype", .texts = {"bool"}});
  }

  void Put(int variable, const Attribute& attribute) const {
    const char* name = attribute.name.c_str();
    if (attribute.type == ElementType::kText) {
      CheckWritten(nc_put_att_text(*file_, variable, name, attribute.texts.at(0).size(), attribute.texts[0].data()));
    } else {
      CheckWritten(
          nc_put_att(*file_, variable, name, TypeOf(attribute.type), attribute.count(), attribute.numbers.data()));
    }
  }

  const NewDataset& dataset_;
  std::optional<int> file_;
  std::vector<int> dimensions_;
  std::map<uint64_t, int> widths_;
};

}  // namespace
}  // namespace beacon::netcdf_c

void BeaconCreateNetcdf(const std::string& local_path, const beacon::NewDataset& dataset,
                        std::unique_ptr<beacon::ArrayWriter>& out) {
  // At exit, libhdf5 would close again a file that failed to close on a full disk, and crash.
  H5dont_atexit();
  auto writer = std::make_unique<beacon::netcdf_c::Writer>(dataset);
  writer->Define(local_path);
  out = std::move(writer);
}
