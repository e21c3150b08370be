#pragma once

#include "engine/engine.h"

namespace beacon {

// While it lives, SIGINT, SIGTERM and SIGHUP cancel the session's script, so that spill files get removed.
// The same signal a second time ends the process at once.
class Interruption {
 public:
  explicit Interruption(Session& session);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // The signal that came, or 0.
  static int signal();

  // The same, and forgets it.
  static int TakeSignal();
};

}  // namespace beacon
