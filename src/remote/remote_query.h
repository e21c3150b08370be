#pragma once

#include <memory>
#include <set>

#include "remote/select.h"
#include "remote/server.h"

namespace beacon {

// A part of a plan, as SQL for a server. Its columns are in the order of the plan's.
struct RemoteQuery {
  bool is_whole() const { return server && undefined.empty(); }

  Select select;
  std::shared_ptr<Server> server;  // Null if it has only constants.
  std::shared_ptr<const Dialect> dialect;
  std::set<std::string> undefined;  // The CTEs that it reads and does not define.
  bool hides_rows = false;          // It has a view whose other rows the caller must not see in an error.
};

// Thrown for what must run here.
struct NotPushable : std::exception {};

inline void PushOnlyIf(bool condition) {
  if (!condition) throw NotPushable();
}

}  // namespace beacon
