#pragma once

#include <functional>
#include <string>
#include <system_error>
#include <vector>

#include "auth/denied.h"
#include "common/error.h"

namespace beacon {

// What a session reports while a statement runs, on the thread that runs it. Each may be empty.
struct Observer {
  std::function<void(const std::string& notice)> on_notice;

  // Called often. `fraction` is the part done, from 0 to 1, or negative where that is unknown.
  std::function<void(double fraction)> on_progress;

  // Once a query is bound: the units of each of its columns, or "".
  std::function<void(std::vector<std::string> units)> on_units;
};

// How a cancelled statement fails.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the query was cancelled") {}
};

// A statement's failure, and its kind: invalid_argument for the SQL itself, argument_out_of_domain for a value,
// file_exists for a constraint, function_not_supported, and state_not_recoverable for a fault of the engine.
class QueryError : public Error {
 public:
  QueryError(std::errc cause, std::string_view what) : Error("{}", what), cause(cause) {}

  std::errc cause;
};

// It is also the code with which an Arrow stream fails.
inline std::errc CauseOf(const std::exception& error) {
  if (const auto* known = dynamic_cast<const QueryError*>(&error)) return known->cause;
  if (dynamic_cast<const Cancelled*>(&error) != nullptr) return std::errc::operation_canceled;
  return dynamic_cast<const Denied*>(&error) != nullptr ? std::errc::permission_denied : std::errc::io_error;
}

}  // namespace beacon
