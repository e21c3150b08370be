#pragma once

#include "sql/output/text_output.h"
#include "sql/running_statement.h"

namespace beacon {

EncoderFactory TextEncoders(TextFormat format);

// Runs `statement`, which was started with TextEncoders(format), to its end.
void WriteTextResult(RunningStatement& statement, TextFormat format, TextSink& sink);

}  // namespace beacon
