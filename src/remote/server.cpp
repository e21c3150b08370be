#include "remote/server.h"

#include "common/error.h"
#include "sql/access/session_access.h"
#include "sql/arrow_rows.h"
#include "sql/output/export_expression.h"
#include "sql/statement_state.h"

namespace beacon {
namespace {

constexpr std::chrono::seconds kDialectLife(60);
constexpr size_t kMostTables = 1'000'000;

RemoteRequest RequestOf(duckdb::ClientContext& context, std::string sql) {
  StatementState& state = StatementState::Of(context);
  return {std::move(sql), SessionAccess::Of(context).route, [&] { return state.cancelled || context.interrupted; },
          [&](const std::string& notice) { state.Notify(notice); }};
}

}  // namespace

Channel::AwaitRows Server::Start(duckdb::ClientContext& context, std::string sql, ArrowArrayStream& out) const {
  return channel_->Start(RequestOf(context, std::move(sql)), out);
}

std::vector<std::vector<std::string>> Server::AskTexts(duckdb::ClientContext& context, RemoteRequest request) const {
  ArrowArrayStream stream{};
  channel_->Start(std::move(request), stream);
  ArrowRows rows(context, stream);
  if (rows.names().empty()) throw Error("{}: its answer has no columns", name_);
  duckdb::DataChunk chunk;
  chunk.Initialize(context, duckdb::vector<duckdb::LogicalType>(rows.names().size(), duckdb::LogicalType::VARCHAR));
  std::vector<std::vector<std::string>> texts;
  for (rows.Read(context, chunk); chunk.size() > 0; chunk.Reset(), rows.Read(context, chunk)) {
    if (texts.size() > kMostTables) throw Error("{}: it lists more than {} tables", name_, kMostTables);
    for (size_t row = 0; row < chunk.size(); ++row) {
      std::vector<std::string>& cells = texts.emplace_back();
      for (const duckdb::Vector& column : chunk.data)
        cells.push_back(column.GetValue(row).IsNull() ? "" : column.GetValue(row).ToString());
    }
  }
  return texts;
}

std::shared_ptr<const Dialect> Server::AskDialect(duckdb::ClientContext& context) {
  if (const std::scoped_lock lock(mutex_); std::chrono::steady_clock::now() < dialect_expiry_) return dialect_;
  RemoteRequest request = RequestOf(context, "SELECT beacon_dialect()");
  request.route.clear();
  auto dialect = std::make_shared<const Dialect>();
  try {
    const auto answer = AskTexts(context, std::move(request));
    if (!answer.empty()) dialect = std::make_shared<const Dialect>(Dialect::Parse(answer[0][0]));
  } catch (const Error& error) {
    // Another kind of server says that it has no such function.
    if (std::string_view(error.what()).find("beacon_dialect") == std::string_view::npos) throw;
  }
  const std::scoped_lock lock(mutex_);
  dialect_expiry_ = std::chrono::steady_clock::now() + kDialectLife;
  return dialect_ = dialect;
}

RemoteColumns Server::AskColumns(duckdb::ClientContext& context, const std::string& table) const {
  ArrowArrayStream stream{};
  Start(context, std::format("SELECT * FROM {} LIMIT 0", table), stream);
  const ArrowRows rows(context, stream);
  if (rows.names().empty()) throw Error("{}: the table {} has no columns", name_, table);
  RemoteColumns columns{rows.names()};
  for (const duckdb::LogicalType& type : rows.ExactTypes(context)) columns.types.push_back(PortableTypeName(type));
  return columns;
}

std::vector<std::vector<std::string>> Server::AskTables(duckdb::ClientContext& context) const {
  auto tables = AskTexts(context, RequestOf(context, ""));
  if (!tables.empty() && tables[0].size() < 3) throw Error("{}: its list of tables is not Flight SQL's", name_);
  return tables;
}

}  // namespace beacon
