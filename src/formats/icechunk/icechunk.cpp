#include "formats/icechunk/icechunk.h"

#include <algorithm>

#include "formats/icechunk/manifests.h"
#include "formats/icechunk/metadata_file.h"
#include "formats/icechunk/repository.h"
#include "formats/zarr/hierarchy.h"
#include "formats/zarr/model.h"

namespace beacon::icechunk {
namespace {

class Snapshot final : public Container {
 public:
  explicit Snapshot(const ContainerRequest& request)
      : manifests_(std::make_shared<Manifests>(request.store, request.file.path, request.revision.allowed_locations)) {
    const std::string id = Repository(request.store, request.file.path).Resolve(request.revision);
    const std::optional<FileInfo> stored = request.store.Probe(JoinPath(request.file.path, "snapshots/" + id), 8 << 20);
    if (!stored) throw Error("it has no snapshot {}; icechunk_history lists them", id);
    snapshot = id;
    bytes_ = ReadMetadata(request.store, *stored, FileKind::kSnapshot);
  }

  size_t size() const override { return 1; }
  std::string_view NameOf(size_t /*member*/) const override { return {}; }
  Dataset Open(size_t /*member*/) const override {
    return WithErrorContext([&] { return std::format("the snapshot {}", snapshot); }, [&] { return Build(); });
  }

 private:
  Dataset Build() const {
    const FlatTable::List stored = FlatTable::Root(bytes_.bytes()).Tables(2);
    std::map<std::string, FlatTable> by_path;
    for (size_t i = 0; i < stored.size(); ++i) {
      const std::string_view path = stored[i].Text(1);
      if (!path.starts_with('/') || !by_path.emplace(path.substr(1), stored[i]).second)
        throw Error("it is damaged: a node has no path of its own");
    }
    std::vector<zarr::Node> nodes;
    nodes.reserve(by_path.size());
    for (const auto& node : by_path) {
      nodes.push_back(WithErrorContext([&] { return '/' + node.first; },
                                       [&] { return zarr::ParseNode(node.first, node.second.Text(2)); }));
    }
    if (std::ranges::none_of(nodes, &zarr::Node::is_array)) throw Error("it has no arrays");
    Dataset dataset = zarr::BuildDataset(nodes, "array", [&](const zarr::Node& array) {
      return manifests_->ChunksOf(by_path.at(array.path), array.is_sharded());
    });
    dataset.has_bare_variables = true;
    return dataset;
  }

  std::shared_ptr<Manifests> manifests_;
  Buffer bytes_;
};

}  // namespace

std::unique_ptr<Container> Open(const ContainerRequest& request) { return std::make_unique<Snapshot>(request); }

}  // namespace beacon::icechunk
