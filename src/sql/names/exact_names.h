#pragma once

#include <functional>

#include "duckdb/main/client_context.hpp"

namespace beacon {

using StartAttempt =
    std::function<duckdb::unique_ptr<duckdb::PendingQueryResult>(duckdb::unique_ptr<duckdb::SQLStatement>)>;

// Binds and starts `statement` so that a name that matches a column exactly always means that column.
//
// Nearly every statement binds as it is. Where it meets names that differ only in case, binding is refused before
// anything runs, and a copy is bound with case marks on those names.
duckdb::unique_ptr<duckdb::PendingQueryResult> StartWithExactNames(duckdb::ClientContext& context,
                                                                   const duckdb::SQLStatement& statement,
                                                                   const StartAttempt& start);

}  // namespace beacon
