#include "server/flight/statement_service.h"

#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include "auth/denied.h"
#include "common/arrow_batch.h"
#include "common/arrow_status.h"
#include "server/flight/catalog_service.h"
#include "server/flight/handles.h"

namespace beacon::server {
namespace {

namespace sql = flight::sql;

// Many clients refuse a message of more than 4 MiB.
constexpr int64_t kMessageBytes = 2 << 20;
constexpr int64_t kMostKeptBytes = 64 << 20;

struct Statement {
  uint64_t bytes() const {
    const auto size = [](const auto& table) { return table ? arrow::util::TotalBufferSize(*table) : 0; };
    return sql.size() + size(parameters) + size(result);
  }

  std::string sql;
  std::shared_ptr<arrow::Table> parameters;
  std::shared_ptr<arrow::Table> result;   // Of one that has been run already.
  std::shared_ptr<arrow::Schema> schema;  // Of a prepared one, until it is first run.
};

class QueryBatches final : public arrow::RecordBatchReader {
 public:
  QueryBatches(std::unique_ptr<Query> query, const Statement& statement)
      : query_(std::move(query)), schema_(query_->StartArrow(statement.parameters)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* out) override {
    return Answering<arrow::Status>([&] {
      if (!batch_ || offset_ >= batch_->num_rows()) {
        batch_ = query_->Next();
        offset_ = 0;
      }
      *out = nullptr;
      if (!batch_) return arrow::Status::OK();
      const int64_t slices = (arrow::util::TotalBufferSize(*batch_) / kMessageBytes) + 1;
      *out = batch_->Slice(offset_, (batch_->num_rows() + slices - 1) / slices);
      offset_ += (*out)->num_rows();
      return arrow::Status::OK();
    });
  }

 private:
  std::unique_ptr<Query> query_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t offset_ = 0;
};

// `next` gives null at the end.
std::shared_ptr<arrow::Table> Gather(const std::shared_ptr<arrow::Schema>& schema,
                                     const std::function<std::shared_ptr<arrow::RecordBatch>()>& next,
                                     const char* what) {
  arrow::RecordBatchVector batches;
  int64_t bytes = 0;
  while (auto batch = next()) {
    batch = CheckedBatch(batch);
    bytes += arrow::util::TotalBufferSize(*batch) + batch->num_rows() + 1024;
    if (bytes > kMostKeptBytes) throw Error("{} are more than the limit of {} MiB", what, kMostKeptBytes >> 20);
    batches.push_back(std::move(batch));
  }
  return Take(arrow::Table::FromRecordBatches(schema, batches));
}

// Null if there are none.
std::shared_ptr<arrow::Table> ReadParameters(flight::FlightMessageReader& reader) {
  const auto schema = reader.GetSchema();
  if (!schema.ok() || (*schema)->num_fields() == 0) return nullptr;
  return Gather(*schema, [&] { return Take(reader.Next()).data; }, "the parameters");
}

class StatementService final : public CatalogService {
 public:
  using CatalogService::CatalogService;

  InfoResult GetFlightInfoStatement(const Context& context, const sql::StatementQuery& command,
                                    const Descriptor& descriptor) override {
    return Answering<InfoResult>([&] { return Announce(context, {command.query}, descriptor); });
  }

  InfoResult GetFlightInfoPreparedStatement(const Context& context, const sql::PreparedStatementQuery& command,
                                            const Descriptor& descriptor) override {
    return Answering<InfoResult>([&] {
      Statement statement = Prepared(context, command.prepared_statement_handle);
      // Files may have other columns by the next time.
      if (statement.schema)
        Keep(prepared_, context, command.prepared_statement_handle, {statement.sql, statement.parameters});
      return Announce(context, std::move(statement), descriptor);
    });
  }

  StreamResult DoGetStatement(const Context& context, const sql::StatementQueryTicket& command) override {
    return Answering<StreamResult>([&] {
      const std::string& id = command.statement_handle;
      const Caller caller = CallerOf(context);
      const std::optional<Statement> statement = tickets_.Find(caller.principal, id);
      if (!statement) throw Error("the ticket has been used, cancelled or dropped, or is another user's");
      // The ticket is used up only now that a cancellation would find the query.
      auto query = statement->result ? nullptr : std::make_unique<Query>(services(), caller, statement->sql, id);
      if (!tickets_.Remove(caller.principal, id)) throw Cancelled();
      std::shared_ptr<arrow::RecordBatchReader> batches;
      if (query) {
        batches = std::make_shared<QueryBatches>(std::move(query), *statement);
      } else {
        batches = std::make_shared<arrow::TableBatchReader>(statement->result);
      }
      return std::make_unique<flight::RecordBatchStream>(batches);
    });
  }

  arrow::Result<std::unique_ptr<flight::SchemaResult>> GetSchemaStatement(const Context& context,
                                                                          const sql::StatementQuery& command,
                                                                          const Descriptor& /*descriptor*/) override {
    return Answering<SchemaResult>([&] { return SchemaOf(context, {command.query}); });
  }

  arrow::Result<std::unique_ptr<flight::SchemaResult>> GetSchemaPreparedStatement(
      const Context& context, const sql::PreparedStatementQuery& command, const Descriptor& /*descriptor*/) override {
    return Answering<SchemaResult>(
        [&] { return SchemaOf(context, Prepared(context, command.prepared_statement_handle)); });
  }

  arrow::Result<sql::ActionCreatePreparedStatementResult> CreatePreparedStatement(
      const Context& context, const sql::ActionCreatePreparedStatementRequest& request) override {
    return Answering<arrow::Result<sql::ActionCreatePreparedStatementResult>>([&] {
      const Described described = NewQuery(context, request.query)->Describe();
      const std::string id = Query::NewId();
      Keep(prepared_, context, id,
           {.sql = request.query, .schema = described.placeholders->num_fields() == 0 ? described.result : nullptr});
      // To JDBC, a statement without columns is an update.
      const auto unknown = arrow::schema(Session::MayReturnRows(request.query)
                                             ? arrow::FieldVector{arrow::field("unknown", arrow::null())}
                                             : arrow::FieldVector());
      return sql::ActionCreatePreparedStatementResult{described.result ? described.result : unknown,
                                                      described.placeholders, id};
    });
  }

  arrow::Status ClosePreparedStatement(const Context& context,
                                       const sql::ActionClosePreparedStatementRequest& request) override {
    prepared_.Remove(CallerOf(context).principal, request.prepared_statement_handle);
    return arrow::Status::OK();
  }

  arrow::Status DoPutPreparedStatementQuery(const Context& context, const sql::PreparedStatementQuery& command,
                                            flight::FlightMessageReader* reader,
                                            flight::FlightMetadataWriter* /*writer*/) override {
    return Answering<arrow::Status>([&] {
      const std::string& id = command.prepared_statement_handle;
      Keep(prepared_, context, id, {Prepared(context, id).sql, ReadParameters(*reader)});
      return arrow::Status::OK();
    });
  }

  arrow::Result<int64_t> DoPutPreparedStatementUpdate(const Context& context,
                                                      const sql::PreparedStatementUpdate& command,
                                                      flight::FlightMessageReader* reader) override {
    return Answering<arrow::Result<int64_t>>([&] {
      const Statement statement = Prepared(context, command.prepared_statement_handle);
      const auto parameters = ReadParameters(*reader);
      return NewQuery(context, statement.sql)->Execute(parameters);
    });
  }

  arrow::Result<int64_t> DoPutCommandStatementUpdate(const Context& context,
                                                     const sql::StatementUpdate& command) override {
    return Answering<arrow::Result<int64_t>>([&] { return NewQuery(context, command.query)->Execute(); });
  }

  arrow::Result<flight::CancelFlightInfoResult> CancelFlightInfo(
      const Context& context, const flight::CancelFlightInfoRequest& request) override {
    const Principal principal = CallerOf(context).principal;
    auto status = flight::CancelStatus::kNotCancellable;
    for (const flight::FlightEndpoint& endpoint : request.info->endpoints()) {
      ARROW_ASSIGN_OR_RAISE(const auto ticket, sql::StatementQueryTicket::Deserialize(endpoint.ticket.ticket));
      if (tickets_.Remove(principal, ticket.statement_handle)) status = flight::CancelStatus::kCancelled;
      if (services().dispatcher.Cancel(ticket.statement_handle, principal)) status = flight::CancelStatus::kCancelling;
    }
    return flight::CancelFlightInfoResult(status);
  }

 private:
  using SchemaResult = arrow::Result<std::unique_ptr<flight::SchemaResult>>;

  void CheckTakesSql(const Principal& principal) const {
    if (!services().settings.allows_sql && !principal.is_admin) throw Denied("this server takes no SQL");
  }

  std::unique_ptr<Query> NewQuery(const Context& context, const std::string& sql) const {
    Caller caller = CallerOf(context);
    CheckTakesSql(caller.principal);
    return std::make_unique<Query>(services(), std::move(caller), sql);
  }

  static void Keep(Handles<Statement>& handles, const Context& context, const std::string& id,
                   const Statement& statement) {
    handles.Put(CallerOf(context).principal, id, statement, statement.bytes());
  }

  Statement Prepared(const Context& context, const std::string& id) {
    std::optional<Statement> statement = prepared_.Find(CallerOf(context).principal, id);
    if (!statement) throw Error("the prepared statement has been closed or dropped, or is another user's");
    return std::move(*statement);
  }

  SchemaResult SchemaOf(const Context& context, const Statement& statement) const {
    const auto schema = NewQuery(context, statement.sql)->Describe(statement.parameters).result;
    if (!schema) throw Error("only running the statement would tell its columns");
    return flight::SchemaResult::Make(*schema);
  }

  // A query runs when its rows are fetched. Anything else runs now, since its client may never fetch.
  InfoResult Announce(const Context& context, Statement statement, const Descriptor& descriptor) {
    const Caller caller = CallerOf(context);
    CheckTakesSql(caller.principal);
    if (!Session::OnlyReads(statement.sql)) {
      const auto query = NewQuery(context, statement.sql);
      if (statement.parameters && statement.parameters->num_rows() != 1 && !Session::MayReturnRows(statement.sql)) {
        query->Execute(statement.parameters);
        statement.result = Take(arrow::Table::MakeEmpty(arrow::schema(arrow::FieldVector())));
      } else {
        statement.result = Gather(
            query->StartArrow(statement.parameters), [&] { return query->Next(); },
            "the rows of a statement that writes");
      }
      statement.schema = statement.result->schema();
    } else if (!statement.schema && !caller.wants_exact_types) {
      // Another Beacon takes the schema from the stream, which spares a binding.
      statement.schema = NewQuery(context, statement.sql)->Describe(statement.parameters).result;
    }
    const std::string id = Query::NewId();
    Keep(tickets_, context, id, statement);
    return MakeInfo(statement.schema, descriptor, Take(sql::CreateStatementQueryTicket(id)));
  }

  Handles<Statement> prepared_;
  Handles<Statement> tickets_;
};

}  // namespace

std::unique_ptr<flight::FlightServerBase> MakeStatementService(Services& services) {
  return std::make_unique<StatementService>(services);
}

}  // namespace beacon::server
