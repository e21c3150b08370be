#pragma once

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/util/align_util.h>

#include "common/arrow_status.h"

namespace beacon {

// A batch from the network, safe to compute on. Its buffers lie wherever the transport has put them.
inline std::shared_ptr<arrow::RecordBatch> CheckedBatch(const std::shared_ptr<arrow::RecordBatch>& received) {
  auto batch = Take(arrow::util::EnsureAlignment(received, arrow::util::kValueAlignment, arrow::default_memory_pool()));
  Check(batch->ValidateFull());
  return batch;
}

}  // namespace beacon
