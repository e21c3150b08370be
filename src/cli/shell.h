#pragma once

#include "cli/console.h"
#include "engine/engine.h"

namespace beacon {

// Reads statements from the terminal, or from any standard input, until it ends. False if the last one failed.
bool RunShell(const Engine& engine, const SessionOptions& options, TextFormat format, Console& console);

}  // namespace beacon
