#pragma once

#include "lake/delta/log.h"

namespace beacon::lake::delta {

class Table final : public Snapshot {
 public:
  // `when` is a version, a time, or NULL for the latest. Throws for a feature that reading would ignore.
  Table(duckdb::ClientContext& context, std::shared_ptr<const Store> files, std::string location,
        const duckdb::Value& when);

  DataFiles Files(duckdb::ClientContext& context, const ColumnFilters& filters) const override;

  // Throws for a feature that appending would break.
  void CheckCanAppend() const;

  const State& state() const { return state_; }
  bool may_have_widened() const;

 private:
  State state_;
  std::set<std::string> column_properties_;  // The keys in the metadata of all fields.
};

}  // namespace beacon::lake::delta
