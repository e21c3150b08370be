#pragma once

#include <memory>
#include <vector>

#include "sql/arrays/reduce/key_dictionary.h"
#include "sql/arrays/reduce/reduction.h"

// Evaluates keys on the coordinates of every file, while the query is planned. Each function is false if the keys
// depend on data, raise an error, or have so many values that rows are the cheaper way.
namespace beacon {

using Dictionaries = std::vector<std::shared_ptr<KeyDictionary>>;

// Finds the groups that `keys` make of the rows of `source`.
bool PlanGroups(duckdb::ClientContext& context, const ScanBinding& source, const Expressions& keys, Grouping& grouping,
                Dictionaries& dictionaries, ContextRuntime::Phase phase);

// Finds the group of `target` that each row of `source` has the `keys` of. A NULL key finds none unless its
// `null_matches` is set.
bool PlanLookup(duckdb::ClientContext& context, const ScanBinding& source, const Expressions& keys,
                const std::vector<bool>& null_matches, const Reduction& target, GroupSpace& space);

}  // namespace beacon
