#pragma once

#include <string>

#include "cli/console.h"
#include "engine/engine.h"

namespace beacon {

// The text of the file `path`, or of standard input for "-".
std::string ReadScript(const std::string& path);

// Shows notices and progress.
Observer ObserverOn(Console& console);

// Runs `script` and prints its results; TextFormat::kDisplay gives tables.
void RunQuery(Session& session, const std::string& script, TextFormat format, Console& console);

}  // namespace beacon
