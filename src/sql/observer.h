#pragma once

#include <functional>
#include <string>

#include "common/error.h"

namespace beacon {

// What a session reports while a statement runs, on the thread that runs it. Either may be empty.
struct Observer {
  std::function<void(const std::string& notice)> on_notice;

  // Called often. `fraction` is the part done, from 0 to 1, or negative where that is unknown.
  std::function<void(double fraction)> on_progress;
};

// How a cancelled statement fails.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the query was cancelled") {}
};

}  // namespace beacon
