#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "remote/server.h"
#include "sql/statements/remote_statements.h"

namespace beacon {

// An engine's servers and attachments. Thread-safe.
class Remotes final : public RemoteStatements {
 public:
  // It is part of the catalog's stored format, with its arguments.
  static constexpr const char* kFunction = "beacon_remote";

  struct Table {
    std::shared_ptr<Server> server;
    std::string sql;
    RemoteColumns columns;
  };

  static Remotes& Of(duckdb::ClientContext& context) { return static_cast<Remotes&>(RemoteStatements::Of(context)); }

  bool Attach(duckdb::ClientContext& context, TokenCursor cursor) override;
  duckdb::unique_ptr<duckdb::TableRef> PinTable(duckdb::ClientContext& context, const std::string& location,
                                                const Options& options) override;

  // Without its columns. It needs a transaction.
  Table TableAt(duckdb::ClientContext& context, const std::string& location, const Options& options);
  Table AttachedTable(duckdb::ClientContext& context, const std::string& attachment, const std::string& sql);

 private:
  struct Attachment {
    duckdb::weak_ptr<duckdb::AttachedDatabase> database;
    std::shared_ptr<Server> server;
    std::map<std::string, RemoteColumns> columns;  // Of the tables that have been used.
  };

  // Tables with one address and one login share it, and so can be sent as one query.
  std::shared_ptr<Server> ServerAt(const ServerAddress& address);

  std::mutex mutex_;
  std::map<ServerAddress, std::shared_ptr<Server>> servers_;
  std::map<std::string, Attachment> attachments_;
};

}  // namespace beacon
