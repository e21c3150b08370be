#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace duckdb {
class ClientContext;
class ExtensionLoader;
}  // namespace duckdb

// One query, run by several processes of the same build that see the same files.
namespace beacon {

struct SplitOptions {
  uint64_t count = 1;
  uint64_t most_rows = UINT64_MAX;  // In a split of an array scan whose rows are not merged.
};

// All three are opaque, and must come from a trusted process.
struct SplitPlan {
  std::string work;                 // What each split does.
  std::vector<std::string> shares;  // What each reads.
  std::string merge;                // Empty if the splits' rows together are the answer.
};

// In each of these, `run` runs one query. Here it gives no rows, but has the columns of the answer.
SplitPlan PlanSplitsOf(duckdb::ClientContext& context, SplitOptions options, const std::function<void()>& run);

// Here the query, whichever it is, gives way to `plan`: the work with a share, or the merge with the session's input.
void RunStoredPlan(duckdb::ClientContext& context, const std::string& plan, const std::string* share, bool has_input,
                   const std::function<void()>& run);

void RegisterSplits(duckdb::ExtensionLoader& loader);

}  // namespace beacon
