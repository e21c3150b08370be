#pragma once

#include <memory>
#include <optional>
#include <set>

#include "auth/access_control.h"
#include "duckdb/function/table_function.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "storage/guarded_store.h"

namespace beacon {

// What one session may do. Without a principal it is its user's own process, and may do anything.
class SessionAccess final : public duckdb::ClientContextState {
 public:
  static constexpr const char* kKey = "beacon_access";
  static SessionAccess& Of(duckdb::ClientContext& context);

  SessionAccess(AccessControl& control, const Confinement& confinement, std::optional<Principal> principal,
                std::shared_ptr<ReadLog> log);

  AccessControl& control() const { return control_; }
  bool is_served() const { return principal_.has_value(); }
  bool is_restricted() const { return principal_ && !principal_->is_admin; }

  // Takes the rights of this moment, and returns `store` as they show it.
  std::shared_ptr<const Store> BeginStatement(std::shared_ptr<const Store> store, GuardedStore::Options options);
  void EndStatement();

  // Throws if the principal has lost a right since the statement began.
  void CheckStillAllowed();

  // The caller's, or the owner's within an OwnerScope.
  const Rights& rights() const { return is_owner_ ? owner_rights_ : rights_; }
  bool is_owner() const { return is_owner_; }

  // The owner's store, if a view of this statement has listed the file: by `lister`, or under `path`. Else null.
  std::shared_ptr<const Store> OwnerStoreOf(const std::string& path, const std::shared_ptr<const Store>& lister) const;

  // DuckDB's JSON reader forgets who listed its files. Their paths count only once the caller's own are all checked.
  std::set<std::string> paths_of_views;
  bool is_bound = false;

  // The servers that the request has come through, this one included, between commas.
  std::string route;

  // The table indexes of the views in the plan that hide some of their sources' rows.
  std::set<duckdb::idx_t> filtering_views;

 private:
  friend class OwnerScope;

  AccessControl& control_;
  const Confinement& confinement_;
  std::optional<Principal> principal_;
  std::shared_ptr<ReadLog> log_;
  std::shared_ptr<const Policy> policy_;
  Rights rights_ = Rights::OfAdmin();
  Rights owner_rights_ = Rights::OfAdmin();
  std::shared_ptr<const Store> owner_store_;
  bool is_owner_ = false;
};

// While it lives, what is bound reads with the rights of the admin, who owns every view, less the caller's denials.
class OwnerScope {
 public:
  // Says that `call` comes from the catalog. No SQL can.
  static void Mark(duckdb::TableRef& call);

  explicit OwnerScope(duckdb::ClientContext& context) : OwnerScope(context, true) {}
  // For a reader: only if its call has the Mark.
  OwnerScope(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input);
  OwnerScope(const OwnerScope&) = delete;
  OwnerScope& operator=(const OwnerScope&) = delete;
  ~OwnerScope();

  // To put before the key of what a statement keeps, so that a caller never finds what was read for an owner.
  std::string KeyPrefix() const { return access_.is_owner() ? "owned " : ""; }

 private:
  OwnerScope(duckdb::ClientContext& context, bool applies);

  duckdb::ClientContext& context_;
  SessionAccess& access_;
  std::shared_ptr<const Store> callers_store_;  // Null if nothing has changed.
};

}  // namespace beacon
