#pragma once

#include <memory>

#include "sql/running_statement.h"

namespace beacon {

EncoderFactory ArrowEncoders();

// It needs a transaction.
void ExportSchema(duckdb::ClientContext& context, const ResultShape& shape, ArrowSchema& out);

// Gives `statement`, which was started with ArrowEncoders(), to `out`. One that returns no rows has no columns.
void ExportArrowResult(std::unique_ptr<RunningStatement> statement, ArrowArrayStream& out);

}  // namespace beacon
