#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include "common/error.h"

// Arrow's statuses as our exceptions.
namespace beacon {

inline void Check(const arrow::Status& status) {
  if (!status.ok()) throw Error("{}", status.message());
}

template <typename T>
T Take(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace beacon
