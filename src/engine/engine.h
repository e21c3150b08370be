#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/observer.h"
#include "sql/output/text_output.h"

// Defined by the Arrow C stream interface.
struct ArrowArrayStream;

// The public API. Every failure is an Error whose message is meant for the user.
#include "sql/database.h"
#include "sql/output/output_target.h"

namespace beacon {

class Connection;

std::string_view Version();

// The threads, memory and tables that sessions share. Thread-safe. It must outlive its sessions if it has a data
// folder.
class Engine {
 public:
  explicit Engine(const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

 private:
  friend class Session;

  std::unique_ptr<Database> database_;
};

// One user's settings, transaction and prepared statements. It runs one script at a time.
// A script is statements between semicolons; they run in order, up to the first that fails.
class Session {
 public:
  explicit Session(const Engine& engine, Observer observer = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Streams to `sink` the result of each statement that returns rows.
  void QueryText(std::string_view script, TextFormat format, TextSink& sink);

  // Fills `out` with the result of the last statement, which runs on as the stream is read.
  // The session takes no other script until the stream has ended or is released.
  void QueryArrow(std::string_view script, ArrowArrayStream& out);

  // Writes the result of the last statement, which must be a query, as COPY does.
  void QueryToFile(std::string_view script, const OutputTarget& target);

  // These look only at the text. Whether the script ends with a semicolon that ends a statement:
  static bool IsComplete(const std::string& script);
  // False only if it is sure to leave the catalog as it is:
  static bool MayChangeCatalog(const std::string& script);
  // Whether it may hold a password or a key:
  static bool HasCredentials(const std::string& script);
  // What follows each FROM and JOIN of a script that may be unfinished:
  static std::vector<std::string> SourcesOf(const std::string& script);

  // Makes the running script, if any, fail with Cancelled. Safe in any thread, and in a signal handler.
  void Cancel() noexcept;

 private:
  std::unique_ptr<Connection> connection_;
};

}  // namespace beacon
