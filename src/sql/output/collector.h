#pragma once

#include <memory>

#include "duckdb/execution/physical_operator.hpp"
#include "duckdb/main/prepared_statement_data.hpp"
#include "sql/output/encoder.h"
#include "sql/output/piece_queue.h"

namespace beacon {

// The last operator of a plan: it encodes rows on the query's own threads and pushes them to `queue`.
// DuckDB's streaming collector would leave encoding to one thread, and does not count text against its buffer.
duckdb::PhysicalOperator& MakeCollector(duckdb::ClientContext& context, duckdb::PreparedStatementData& statement,
                                        ResultShape shape, EncoderFactory make_encoder,
                                        std::shared_ptr<PieceQueue> queue);

}  // namespace beacon
