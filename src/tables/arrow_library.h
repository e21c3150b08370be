#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/module.h"
#include "storage/store.h"

// Defined by the Arrow C data interface.
struct ArrowArray;
struct ArrowSchema;

// What we use of Arrow's C++ library, which the module tables/modules/arrow holds. Errors leave the path to the caller.
namespace beacon {

// A file in either of Arrow's IPC formats. For one thread at a time.
class IpcReader {
 public:
  // Reads and checks one batch. Any thread may call it, while the reader lives.
  using Load = std::function<void(ArrowArray& out)>;

  virtual ~IpcReader() = default;

  virtual void ExportSchema(ArrowSchema& out) const = 0;

  // Before the first batch: the columns that the batches are to have, in that order.
  virtual void Select(const std::vector<int>& columns) = 0;

  // Null at the end.
  virtual Load Next() = 0;

  virtual double progress() const = 0;
};

using KeyValues = std::vector<std::pair<std::string, std::string>>;

// What to add to a schema.
struct SchemaNotes {
  KeyValues of_table;
  std::vector<KeyValues> of_columns;
};

class IpcWriter {
 public:
  virtual ~IpcWriter() = default;

  // Takes over `batch`.
  virtual void Write(ArrowArray& batch) = 0;
  virtual void Close() = 0;
};

struct IpcOptions {
  bool is_stream = false;
  std::string compression;  // "zstd", "lz4", or "" for none.
};

// Those that are given an ArrowSchema take it over.
class ArrowLibrary {
 public:
  virtual ~ArrowLibrary() = default;

  virtual std::unique_ptr<IpcReader> OpenIpc(std::shared_ptr<const File> file) const = 0;

  virtual std::unique_ptr<IpcWriter> CreateIpc(const std::string& local_path, ArrowSchema& schema,
                                               const SchemaNotes& notes, const IpcOptions& options) const = 0;

  // The schema as an IPC message.
  virtual std::string Serialize(ArrowSchema& schema, const SchemaNotes& notes) const = 0;
};

}  // namespace beacon

extern "C" [[gnu::visibility("default")]] const beacon::ArrowLibrary* BeaconArrowLibrary();

namespace beacon {

inline const ArrowLibrary& Arrow() {
  static const ArrowLibrary* const library =
      ModuleFunction<decltype(BeaconArrowLibrary)>("arrow", "BeaconArrowLibrary")();
  return *library;
}

}  // namespace beacon
