#include "sql/output/collector.h"

#include <limits>

#include "duckdb/execution/operator/helper/physical_result_collector.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/main/materialized_query_result.hpp"

namespace beacon {
namespace {

struct ThreadState final : duckdb::LocalSinkState {
  std::unique_ptr<Encoder> encoder;
  uint64_t batch = 0;  // Of the rows in the encoder. Stays 0 where order does not matter or there is one thread.
};

class Collector final : public duckdb::PhysicalResultCollector {
 public:
  Collector(duckdb::PhysicalPlan& physical_plan, duckdb::ClientContext& context,
            duckdb::PreparedStatementData& statement, ResultShape shape, EncoderFactory make_encoder,
            std::shared_ptr<PieceQueue> queue)
      : PhysicalResultCollector(physical_plan, statement),
        shape_(std::move(shape)),
        make_encoder_(std::move(make_encoder)),
        queue_(std::move(queue)),
        ordered_(duckdb::PhysicalPlanGenerator::PreserveInsertionOrder(context, plan)),
        batched_(ordered_ && duckdb::PhysicalPlanGenerator::UseBatchIndex(context, plan)) {}

  bool ParallelSink() const override { return !ordered_ || batched_; }
  bool SinkOrderDependent() const override { return ordered_ && !batched_; }

  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return batched_ ? duckdb::OperatorPartitionInfo::BatchIndex() : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext& /*context*/) const override {
    return duckdb::make_uniq<ThreadState>();
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, duckdb::DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override {
    auto& thread = input.local_state.Cast<ThreadState>();
    if (batched_) thread.batch = thread.partition_info.batch_index.GetIndex();
    ReportOldestBatch(thread);
    if (!queue_->Admit(thread.batch, input.interrupt_state)) return duckdb::SinkResultType::BLOCKED;
    if (!thread.encoder) thread.encoder = make_encoder_(context.client, shape_);
    thread.encoder->Encode(rows, EmitFor(thread));
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkNextBatchType NextBatch(duckdb::ExecutionContext& /*context*/,
                                      duckdb::OperatorSinkNextBatchInput& input) const override {
    EndBatch(input.local_state.Cast<ThreadState>());
    return duckdb::SinkNextBatchType::READY;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*context*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    EndBatch(input.local_state.Cast<ThreadState>());
    return duckdb::SinkCombineResultType::FINISHED;
  }

  // The rows have left through the queue, so DuckDB's own result is empty.
  duckdb::unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    queue_->AdvanceTo(std::numeric_limits<uint64_t>::max());
    auto no_rows = duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), types);
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(statement_type, properties, names, std::move(no_rows),
                                                              duckdb::ClientProperties());
  }

 private:
  Encoder::Emit EmitFor(const ThreadState& thread) const {
    return [this, batch = thread.batch](Piece piece) { queue_->Push(batch, std::move(piece)); };
  }

  void ReportOldestBatch(const ThreadState& thread) const {
    if (batched_) queue_->AdvanceTo(thread.partition_info.min_batch_index.GetIndex());
  }

  void EndBatch(ThreadState& thread) const {
    if (thread.encoder) thread.encoder->Flush(EmitFor(thread));
    ReportOldestBatch(thread);
  }

  ResultShape shape_;
  EncoderFactory make_encoder_;
  std::shared_ptr<PieceQueue> queue_;
  bool ordered_;
  bool batched_;
};

}  // namespace

duckdb::PhysicalOperator& MakeCollector(duckdb::ClientContext& context, duckdb::PreparedStatementData& statement,
                                        ResultShape shape, EncoderFactory make_encoder,
                                        std::shared_ptr<PieceQueue> queue) {
  return statement.physical_plan->Make<Collector>(context, statement, std::move(shape), std::move(make_encoder),
                                                  std::move(queue));
}

}  // namespace beacon
