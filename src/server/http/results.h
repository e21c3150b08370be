#pragma once

#include "server/http/route.h"
#include "server/json_query/output_format.h"

namespace beacon::server {

// Runs the query up to its first rows, or for a file to its end, so that early errors are thrown from here.
HttpResponse RespondWithResult(const Exchange& exchange, const std::shared_ptr<Query>& query, OutputFormat format);

// Sends `file`. `owner` is kept until then.
HttpResponse RespondWithFile(std::shared_ptr<const File> file, std::shared_ptr<void> owner, std::string_view name);

}  // namespace beacon::server
