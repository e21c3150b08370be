#include "sql/access/session_access.h"

#include "auth/denied.h"
#include "duckdb/main/external_dependencies.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "sql/statement_state.h"

namespace beacon {
namespace {

const duckdb::shared_ptr<duckdb::ExternalDependency>& OwnerMark() {
  static const auto mark = duckdb::make_shared_ptr<duckdb::ExternalDependency>();
  return mark;
}

}  // namespace

SessionAccess& SessionAccess::Of(duckdb::ClientContext& context) {
  const auto access = context.registered_state->Get<SessionAccess>(kKey);
  if (!access) throw duckdb::InvalidInputException("this function can only be used in a session");
  return *access;
}

SessionAccess::SessionAccess(AccessControl& control, const Confinement& confinement, std::optional<Principal> principal,
                             std::shared_ptr<ReadLog> log)
    : control_(control), confinement_(confinement), principal_(std::move(principal)), log_(std::move(log)) {}

std::shared_ptr<const Store> SessionAccess::BeginStatement(std::shared_ptr<const Store> store,
                                                           GuardedStore::Options options) {
  if (!principal_) return store;
  policy_ = control_.policy();
  rights_ = control_.RightsOf(*principal_, *policy_);
  owner_rights_ = rights_.AsOwner();
  options.log = log_;
  if (is_restricted()) owner_store_ = std::make_shared<GuardedStore>(store, confinement_, owner_rights_, options);
  return std::make_shared<GuardedStore>(std::move(store), confinement_, rights_, std::move(options));
}

void SessionAccess::EndStatement() {
  owner_store_.reset();
  filtering_views.clear();
  paths_of_views.clear();
}

std::shared_ptr<const Store> SessionAccess::OwnerStoreOf(const std::string& path,
                                                         const std::shared_ptr<const Store>& lister) const {
  return lister == owner_store_ || (is_bound && paths_of_views.contains(path)) ? owner_store_ : nullptr;
}

void SessionAccess::CheckStillAllowed() {
  if (!principal_ || principal_->is_admin || control_.policy() == policy_) return;
  policy_ = control_.policy();
  if (control_.RightsOf(*principal_, *policy_).HasLostAnyOf(rights_))
    throw Denied("a right of yours was revoked while the query ran");
}

void OwnerScope::Mark(duckdb::TableRef& call) { call.external_dependency = OwnerMark(); }

OwnerScope::OwnerScope(duckdb::ClientContext& context, const duckdb::TableFunctionBindInput& input)
    : OwnerScope(context, input.ref.external_dependency == OwnerMark()) {}

OwnerScope::OwnerScope(duckdb::ClientContext& context, bool applies)
    : context_(context), access_(SessionAccess::Of(context)) {
  if (!applies || !access_.is_restricted() || access_.is_owner_) return;
  callers_store_ = StatementState::Of(context).store();
  StatementState::Attach(context, access_.owner_store_);
  access_.is_owner_ = true;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the state is there already, so nothing is allocated.
OwnerScope::~OwnerScope() {
  if (!callers_store_) return;
  access_.is_owner_ = false;
  StatementState::Attach(context_, callers_store_);
}

}  // namespace beacon
