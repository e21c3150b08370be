#pragma once

#include "sql/output/text_output.h"
#include "sql/running_statement.h"

namespace beacon {

std::vector<ResultColumn> ColumnsOf(const ResultShape& shape);

EncoderFactory TextEncoders(TextFormat format);

// Runs `statement`, which was started with TextEncoders(format), to its end. `piece` is its first.
void WriteTextResult(RunningStatement& statement, std::optional<Piece> piece, TextFormat format, TextSink& sink);

}  // namespace beacon
