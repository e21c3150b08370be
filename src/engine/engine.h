#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "remote/address.h"
#include "splits/splits.h"
#include "sql/database.h"
#include "sql/observer.h"
#include "sql/output/output_target.h"
#include "sql/output/text_output.h"

// Defined by the Arrow C interfaces.
struct ArrowArrayStream;
struct ArrowSchema;

// The public API. Every failure is an Error whose message is meant for the user.
namespace beacon {

class Channel;
class Connection;

[[gnu::visibility("default")]] std::string_view Version();

// The threads, memory and tables that sessions share. Thread-safe. It must outlive its sessions.
class [[gnu::visibility("default")]] Engine {
 public:
  explicit Engine(const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  AccessControl& access() const { return database_->access(); }

 private:
  friend class Session;

  std::unique_ptr<Database> database_;
};

struct SessionOptions {
  // For one request to a serving engine: the session has this principal's rights, and a Cancel is for good.
  std::optional<Principal> principal;
  std::shared_ptr<ReadLog> log;
  std::string route;  // The servers that the request has come through, this one included, between commas.

  // Sends the scripts there: by its HTTP API for a web URL, else by Flight SQL.
  std::optional<ServerAddress> server;
};

// One user's settings, transaction and prepared statements. It runs one script at a time.
// A script is statements between semicolons; they run in order, up to the first that fails.
// `parameters`, which is taken over, has a column for each placeholder of the last statement.
class [[gnu::visibility("default")]] Session {
 public:
  explicit Session(const Engine& engine, Observer observer = {}, const SessionOptions& options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Streams to `sink` the result of each statement that returns rows.
  void QueryText(std::string_view script, TextFormat format, TextSink& sink);

  // Runs up to the first rows of the last statement. What it returns streams that result, once.
  std::function<void(TextSink&)> StartText(std::string_view script, TextFormat format);

  // Fills `out` with the result of the last statement, which runs on as the stream is read.
  // The session takes no other script until the stream has ended or is released.
  void QueryArrow(std::string_view script, ArrowArrayStream& out, ArrowArrayStream* parameters = nullptr);

  // Writes the result of the last statement, which must be a query, as COPY does.
  void QueryToFile(std::string_view script, const OutputTarget& target, ArrowArrayStream* parameters = nullptr);

  // Runs the last statement for each row of `parameters`, for all or for none, and returns the rows it has changed.
  int64_t Execute(std::string_view script, ArrowArrayStream* parameters = nullptr);

  // Fills in the schemas of the result and of the parameters, and changes nothing. False, with no columns for the
  // result, if only running it would tell them.
  bool Describe(std::string_view script, ArrowSchema& result, ArrowSchema& placeholders,
                ArrowArrayStream* parameters = nullptr);

  // Takes over `rows`, and makes them a view of this session. With null, drops it.
  void Register(const std::string& name, ArrowArrayStream* rows);

  // Cuts a query into parts for other processes. `no_rows` gets the columns of its answer.
  SplitPlan PlanSplits(const std::string& query, SplitOptions options, ArrowArrayStream& no_rows,
                       ArrowArrayStream* parameters = nullptr);
  void QuerySplit(const std::string& work, const std::string& share, ArrowArrayStream& out);
  // Takes over `rows`, those of all splits. Null if there were none.
  void MergeSplits(const std::string& merge, ArrowArrayStream* rows, ArrowArrayStream& out);

  bool is_in_transaction() const;

  // Of the last statement: its result's columns, and the rows that it has made or changed so far.
  const std::vector<ResultColumn>& columns() const;
  int64_t rows() const;  // -1 where a server has made or changed them.

  // The files, as a statement would see them now. The session must outlive it.
  std::shared_ptr<const Store> OpenStore();

  // These look only at the text. Whether the script ends with a semicolon that ends a statement:
  static bool IsComplete(const std::string& script);
  // False only if it is sure to leave the catalog as it is:
  static bool MayChangeCatalog(const std::string& script);
  // Whether it has only queries, and what else ends with the session:
  static bool OnlyReads(const std::string& script);
  static bool IsOneQuery(const std::string& script);
  // Of its last statement:
  static bool MayReturnRows(const std::string& script);
  // Whether it may hold a password or a key:
  static bool HasCredentials(const std::string& script);
  // What follows each FROM and JOIN of a script that may be unfinished:
  static std::vector<std::string> SourcesOf(const std::string& script);

  // Makes the running script, if any, fail with Cancelled. Safe in any thread, and in a signal handler.
  void Cancel() noexcept;

 private:
  // A server gives one result for a request, and keeps no session. So the script is cut after each result, unless a
  // later statement may need the session of an earlier one.
  static std::vector<std::string> RequestsOf(const std::string& script, const Observer& observer);

  // The local query that gives the server's answer. Empty if there are no rows.
  std::string Ask(const std::string& script);

  Observer observer_;
  std::shared_ptr<Channel> server_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace beacon
