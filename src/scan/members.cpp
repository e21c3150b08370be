#include "scan/members.h"

#include <algorithm>

#include "auth/denied.h"
#include "common/text.h"
#include "scan/read_ahead.h"

namespace beacon {
namespace {

class FailedContainer final : public Container {
 public:
  explicit FailedContainer(std::string reason) : reason_(std::move(reason)) {}

  size_t size() const override { return 1; }
  std::string_view NameOf(size_t /*member*/) const override { return {}; }
  Dataset Open(size_t /*member*/) const override { throw Error("{}", reason_); }

 private:
  std::string reason_;
};

// What follows the last slash is never taken for a partition.
std::string PathOfMember(const std::string& container, std::string_view name) {
  if (name.empty()) return container;
  std::string path = container + '#' + (IsAscii(name) ? std::string(name) : ToValidUtf8(name));
  for (size_t slash = path.find('/', container.size()); slash != std::string::npos; slash = path.find('/', slash))
    path.replace(slash, 1, "%2F");
  return path;
}

class MemberValues final : public Table::Values {
 public:
  explicit MemberValues(Member member) : member_(std::move(member)) {}

  std::shared_ptr<const Array> ArrayOf(size_t variable) const override {
    return member_.container->ArrayOf(member_.number, variable);
  }
  Attribute RootAttribute(size_t number) const override {
    return member_.container->RootAttribute(member_.number, number);
  }

 private:
  Member member_;
};

}  // namespace

void OpenContainers(const Source& source, Runtime& runtime, Listing& listing) {
  std::vector<size_t> places;
  for (size_t i = 0; i < listing.files.size(); ++i) {
    if (source.FormatOf(listing.files[i]).open_container != nullptr) places.push_back(i);
    if (places.empty() && source.format != nullptr) break;
  }
  if (places.empty()) return;
  std::vector<std::shared_ptr<Container>> containers(listing.files.size());
  // The threads go to the containers, or to the parts of a single one.
  const ParallelFor parallel = ParallelOnFiles(IsRemote(source), runtime);
  (places.size() == 1 ? ForEachInTurn : parallel)(places.size(), [&](size_t i) {
    const FileInfo& file = listing.files[places[i]];
    try {
      containers[places[i]] = source.FormatOf(file).open_container(
          {*source.store, file, source.revision, places.size() == 1 ? parallel : ForEachInTurn});
    } catch (const Denied&) {
      throw;
    } catch (const Error& error) {
      containers[places[i]] = std::make_shared<FailedContainer>(error.what());
    }
    containers[places[i]]->file = file;
  });
  std::vector<FileInfo> files = std::exchange(listing.files, {});
  for (size_t i = 0; i < files.size(); ++i) {
    const std::shared_ptr<Container>& container = containers[i];
    if (!container) {
      listing.files.push_back(std::move(files[i]));
      listing.members.emplace_back();
    }
    for (size_t member = 0, count = container ? container->size() : 0; member < count; ++member) {
      listing.files.push_back(
          {PathOfMember(files[i].path, container->NameOf(member)), container->stored_bytes / count});
      listing.members.push_back({container, member});
    }
  }
}

std::shared_ptr<const MemberLayout> MemberLayout::Of(std::shared_ptr<const Table> sample, const TableOptions& options) {
  const Axes& axes = sample->axes();
  const std::vector<Variable>& variables = sample->dataset().variables;
  const auto has_unnamed = [](const Variable& variable) { return std::ranges::count(variable.dimensions, "") > 0; };
  if (sample->is_ragged() || std::ranges::any_of(variables, has_unnamed) ||
      (!options.dimensions && SizesChooseGrid(sample->dataset(), axes)))
    return nullptr;
  auto layout = std::make_shared<MemberLayout>();
  for (const size_t axis : sample->grid().value_or(Grid())) {
    const auto has_axis = [&](const Placement& placement) { return std::ranges::count(placement.axes, axis) > 0; };
    const auto found = std::ranges::find_if(axes.placements, has_axis);
    if (found == axes.placements.end()) return nullptr;
    layout->axes_.emplace_back(found - axes.placements.begin(),
                               std::ranges::find(found->axes, axis) - found->axes.begin());
  }
  layout->sample_ = std::move(sample);
  return layout;
}

Shape MemberLayout::ShapeOf(const Member& member) const {
  Shape shape;
  shape.reserve(axes_.size());
  for (const auto& [variable, axis] : axes_) {
    const Shape own = member.container->ShapeOf(member.number, variable);
    if (axis >= own.size()) throw Error("it is damaged: an array has fewer axes than names for them");
    shape.push_back(own[axis]);
  }
  return shape;
}

std::shared_ptr<const Table> MemberLayout::TableOf(const Member& member) const {
  return std::make_shared<Table>(sample_, ShapeOf(member), std::make_unique<MemberValues>(member));
}

}  // namespace beacon
