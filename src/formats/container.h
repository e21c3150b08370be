#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/dataset.h"
#include "common/parallel.h"

namespace beacon {

// What a file records of one variable's stored values, apart from those that its missing marker stands for.
struct StoredRange {
  bool has_values = false;
  bool has_markers = false;
  long double min = 0;
  long double max = 0;
  std::string_view min_text;  // Owned by the container.
  std::string_view max_text;
};

// A file or a folder that holds many datasets, its members. Members of one layout differ only in their shapes, in
// their values, and in the values of the root group's attributes; so each need not be opened to know its columns.
// Variables and attributes are numbered as in the member's Dataset. Thread-safe. Errors leave the member to the caller.
class Container {
 public:
  virtual ~Container() = default;

  virtual size_t size() const = 0;
  // Empty for the only member of a format that never has more.
  virtual std::string_view NameOf(size_t member) const = 0;
  virtual Dataset Open(size_t member) const = 0;

  // Below size().
  virtual size_t LayoutOf(size_t member) const { return member; }
  // A container whose members share layouts has faster ways to these.
  virtual Shape ShapeOf(size_t member, size_t variable) const { return ArrayOf(member, variable)->shape(); }
  virtual std::shared_ptr<const Array> ArrayOf(size_t member, size_t variable) const {
    return Open(member).variables.at(variable).array;
  }
  virtual Attribute RootAttribute(size_t member, size_t number) const {
    return Open(member).groups.at(0).attributes.at(number);
  }

  virtual std::optional<StoredRange> RangeOf(size_t /*member*/, size_t /*variable*/) const { return std::nullopt; }

  uint64_t stored_bytes = 0;
  // With these, it can be opened again as it is now.
  FileInfo file;
  std::string snapshot;
};

// Which state of a format with a history is wanted, and what it may refer to.
struct Revision {
  std::optional<std::string> branch;
  std::optional<std::string> tag;
  std::optional<std::string> snapshot;
  std::vector<std::string> allowed_locations;
};

// What a format is given to open a container, which must not outlive `store`.
struct ContainerRequest {
  const Store& store;
  const FileInfo& file;
  const Revision& revision;
  ParallelFor parallel;
};

}  // namespace beacon
