#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "duckdb/main/client_context.hpp"
#include "remote/channel.h"
#include "remote/dialect.h"

namespace beacon {

// The columns of a remote table. The types are PortableTypeNames.
struct RemoteColumns {
  std::vector<std::string> names;
  std::vector<std::string> types;
};

// Another server, under one login. Thread-safe. What takes a context needs a transaction, and throws Error.
class Server {
 public:
  explicit Server(const ServerAddress& address)
      : name_(address.Name()), channel_(OpenChannel(address, Protocol::kFlightSql)) {}

  const std::string& name() const { return name_; }

  Channel::AwaitRows Start(duckdb::ClientContext& context, std::string sql, ArrowArrayStream& out) const;

  // It is asked again after a while, since the server may have been replaced.
  std::shared_ptr<const Dialect> AskDialect(duckdb::ClientContext& context);

  // `table` is SQL.
  RemoteColumns AskColumns(duckdb::ClientContext& context, const std::string& table) const;

  // Each one's catalog, schema and name.
  std::vector<std::vector<std::string>> AskTables(duckdb::ClientContext& context) const;

 private:
  std::vector<std::vector<std::string>> AskTexts(duckdb::ClientContext& context, RemoteRequest request) const;

  std::string name_;
  std::shared_ptr<Channel> channel_;
  std::mutex mutex_;
  std::shared_ptr<const Dialect> dialect_;
  std::chrono::steady_clock::time_point dialect_expiry_;
};

}  // namespace beacon
