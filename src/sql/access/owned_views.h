#pragma once

#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/function/table_function.hpp"
#include "duckdb/planner/logical_operator.hpp"

// A view reads with its owner's rights, and shows its caller no more than its rows.
namespace beacon {

// For a bind_operator.
duckdb::unique_ptr<duckdb::LogicalOperator> BindAsOwner(duckdb::TableFunctionBindInput& input,
                                                        duckdb::ViewCatalogEntry& view, duckdb::idx_t bind_index,
                                                        duckdb::vector<std::string>& names);

// An error quotes the value that it failed on. So whatever could fail must not be moved below a view's own filters.
void KeepFailuresAboveViews(duckdb::ClientContext& context, duckdb::LogicalOperator& plan);

}  // namespace beacon
