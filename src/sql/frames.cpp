#include "sql/frames.h"

#include <atomic>

#include "common/text.h"
#include "duckdb/execution/partition_info.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/storage/statistics/node_statistics.hpp"
#include "sql/arrays/bridge.h"
#include "sql/arrow_rows.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

constexpr const char* kFunction = "beacon_frame";

struct Frame {
  duckdb::ArrowSchemaWrapper schema;
  std::vector<duckdb::shared_ptr<duckdb::ArrowArrayWrapper>> batches;
  uint64_t rows = 0;
};

struct Frames final : duckdb::ClientContextState {
  static auto& Of(ClientContext& context) { return context.registered_state->GetOrCreate<Frames>(kFunction)->by_name; }

  duckdb::case_insensitive_map_t<std::shared_ptr<const Frame>> by_name;
};

struct Binding final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<Binding>(*this); }
  bool SupportStatementCache() const override { return false; }

  std::shared_ptr<const Frame> frame;
};

struct Scan final : duckdb::GlobalTableFunctionState {
  duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }

  std::atomic<size_t> next_batch = 0;
};

// Some columns of a frame as a stream, of the batches that no other thread has taken.
class Replay final : public duckdb::LocalTableFunctionState {
 public:
  Replay(ClientContext& context, std::shared_ptr<const Frame> frame, std::vector<duckdb::column_t> columns, Scan& scan)
      : frame_(std::move(frame)), columns_(std::move(columns)), scan_(scan) {
    ArrowArrayStream stream{GetSchema, GetNext, nullptr, [](ArrowArrayStream* own) { own->release = nullptr; }, this};
    rows.emplace(context, stream);
  }

  std::optional<ArrowRows> rows;
  size_t batch = 0;

 private:
  // An array or a schema with only some children, which keeps the frame alive.
  template <typename Node>
  void Select(const Node& whole, Node& out) const {
    struct Holder {
      std::shared_ptr<const Frame> frame;
      std::vector<Node*> children;
    };
    auto holder = std::make_unique<Holder>(frame_);
    for (const duckdb::column_t column : columns_) holder->children.push_back(whole.children[column]);
    out = whole;
    out.n_children = std::ssize(columns_);
    out.children = holder->children.data();
    out.private_data = holder.release();
    out.release = [](Node* own) {
      delete static_cast<Holder*>(own->private_data);
      own->release = nullptr;
    };
  }

  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    const auto& self = *static_cast<Replay*>(stream->private_data);
    self.Select(self.frame_->schema.arrow_schema, *out);
    return 0;
  }

  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    auto& self = *static_cast<Replay*>(stream->private_data);
    self.batch = self.scan_.next_batch++;
    *out = {};
    if (self.batch < self.frame_->batches.size()) self.Select(self.frame_->batches[self.batch]->arrow_array, *out);
    return 0;
  }

  std::shared_ptr<const Frame> frame_;
  std::vector<duckdb::column_t> columns_;
  Scan& scan_;
};

unique_ptr<duckdb::FunctionData> Bind(ClientContext& context, duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names) {
  const auto found = Frames::Of(context).find(input.inputs[0].ToString());
  if (found == Frames::Of(context).end()) throw duckdb::InvalidInputException("no frame is registered under that name");
  auto binding = duckdb::make_uniq<Binding>();
  binding->frame = found->second;
  std::vector<duckdb::column_t> all(binding->frame->schema.arrow_schema.n_children);
  std::iota(all.begin(), all.end(), 0);
  Scan unused;
  const Replay replay(context, binding->frame, all, unused);
  types = replay.rows->ExactTypes(context);
  for (std::string& name : StatementState::Of(context).EngineNames(replay.rows->names()))
    names.push_back(std::move(name));
  return binding;
}

}  // namespace

std::string SetFrame(ClientContext& context, const std::string& name, ArrowArrayStream* stream) {
  if (stream == nullptr) {
    if (Frames::Of(context).erase(name) == 0) throw Error("no frame is registered as '{}'", name);
    return std::format("DROP VIEW IF EXISTS temp.main.{}", Quoted(name, '"'));
  }
  duckdb::ArrowArrayStreamWrapper source;
  source.arrow_array_stream = std::exchange(*stream, {});
  const auto frame = std::make_shared<Frame>();
  try {
    source.GetSchema(frame->schema);
    for (auto batch = source.GetNextChunk(); batch->arrow_array.release != nullptr; batch = source.GetNextChunk()) {
      frame->rows += batch->arrow_array.length;
      frame->batches.push_back(batch);
    }
  } catch (const duckdb::Exception& error) {
    throw Error("the frame '{}' cannot be read: {}", name, duckdb::ErrorData(error).RawMessage());
  }
  Frames::Of(context)[name] = frame;
  return std::format("CREATE OR REPLACE TEMP VIEW {} AS FROM {}({})", Quoted(name, '"'), kFunction, Quoted(name, '\''));
}

void RegisterFrames(duckdb::ExtensionLoader& loader) {
  const auto read = [](ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
    WithDuckDbErrors([&] { input.local_state->Cast<Replay>().rows->Read(context, output); });
  };
  duckdb::TableFunction function(kFunction, {duckdb::LogicalType::VARCHAR}, read, Bind);
  function.projection_pushdown = true;
  function.init_global = [](ClientContext&,
                            duckdb::TableFunctionInitInput&) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    return duckdb::make_uniq<Scan>();
  };
  function.init_local = [](duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState* scan) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Replay>(context.client, input.bind_data->Cast<Binding>().frame, input.column_ids,
                                     scan->Cast<Scan>());
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Replay>().batch);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<Binding>().frame->rows);
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace beacon
