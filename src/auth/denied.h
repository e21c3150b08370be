#pragma once

#include "common/error.h"

namespace beacon {

// The caller lacks the right. Its message is the same whether or not the thing exists.
class Denied : public Error {
 public:
  static constexpr std::string_view kPrefix = "permission denied: ";

  explicit Denied(std::string_view what) : Error("{}{}", kPrefix, what) {}
};

}  // namespace beacon
