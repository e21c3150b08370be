#pragma once

#include <optional>

#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "remote/remote_query.h"

namespace beacon {

inline constexpr const char* kScanName = "federated_scan";

// The bind data of a scan that a server answers.
struct RemoteScan final : duckdb::TableFunctionData {
  // Null for any other operator.
  static RemoteScan* Of(const duckdb::LogicalOperator& op);

  duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<RemoteScan>(*this); }
  bool SupportStatementCache() const override { return false; }

  // With those columns of the scan. The first time, it asks the server what it is.
  RemoteQuery Reading(duckdb::ClientContext& context, std::span<const duckdb::ColumnIndex> columns);

  RemoteQuery query;
  duckdb::vector<duckdb::LogicalType> types;
  std::optional<std::pair<std::string, RemoteColumns>> unchecked_table;
  std::string shown_sql;  // Empty until the plan is final.
};

// What the remote scans of one statement share.
struct RemoteScans final : duckdb::ClientContextState {
  static constexpr const char* kKey = "beacon_remote_scans";
  static RemoteScans& Of(duckdb::ClientContext& context);

  // Until the query ends, a join hands this many of its keys to the scan of its other side.
  void AllowManyKeys(duckdb::ClientContext& context);
  void QueryEnd(duckdb::ClientContext& context) override;
  using ClientContextState::QueryEnd;

  Aliases aliases;
  bool has_set_keys = false;
};

// Without a bind function.
duckdb::TableFunction RemoteScanFunction();

// All that a scan of `columns` sends.
std::string SqlOf(RemoteQuery query, const RemoteScan& scan, std::span<const duckdb::ColumnIndex> columns);

}  // namespace beacon
