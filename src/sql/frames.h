#pragma once

#include <string>

#include "duckdb/main/client_context.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

struct ArrowArrayStream;

// Arrow batches that a program lends to a session, to be queried where they lie.
namespace beacon {

// Takes over `stream`, or with null forgets the name. Returns the statement that makes or drops its view.
std::string SetFrame(duckdb::ClientContext& context, const std::string& name, ArrowArrayStream* stream);

void RegisterFrames(duckdb::ExtensionLoader& loader);

}  // namespace beacon
