#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "scan/source.h"

// The datasets in containers, which a scan treats as files.
namespace beacon {

// Puts its members in the place of each container. One that cannot be opened has one member, which throws the reason.
void OpenContainers(const Source& source, Runtime& runtime, Listing& listing);

// What the members of one layout share, worked out from the first. Thread-safe.
class MemberLayout {
 public:
  // Null if other members must be opened in full, as their lengths or values may change their columns.
  static std::shared_ptr<const MemberLayout> Of(std::shared_ptr<const Table> sample, const TableOptions& options);

  // These leave the member's name to the caller.
  Shape ShapeOf(const Member& member) const;
  std::shared_ptr<const Table> TableOf(const Member& member) const;

  const Table& sample() const { return *sample_; }

 private:
  std::shared_ptr<const Table> sample_;
  std::vector<std::pair<size_t, size_t>> axes_;  // For each axis of the grid: a variable that has it, and where.
};

}  // namespace beacon
