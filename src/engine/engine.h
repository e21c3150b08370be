#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sql/observer.h"
#include "sql/output/text_output.h"

// Defined by the Arrow C stream interface.
struct ArrowArrayStream;

// The public API. Every failure is an Error whose message is meant for the user.
namespace beacon {

class Connection;
class Database;

std::string_view Version();

struct EngineOptions {
  std::string root = ".";                // Where relative paths start.
  std::optional<unsigned> threads;       // By default, every core.
  std::optional<uint64_t> memory_limit;  // In bytes. By default, 80% of the machine's memory.
  std::optional<std::string> data_dir;   // For the index of files. By default, it is in the user's cache folder.

  static constexpr unsigned kMostThreads = 1024;

  // The bytes in a size such as "512MB" or "2GiB".
  static uint64_t ParseSize(const std::string& text);
};

// The threads, memory and tables that sessions share. Thread-safe. Its sessions and their streams may outlive it.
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

  // Makes the running script, if any, fail with Cancelled. Safe in any thread, and in a signal handler.
  void Cancel() noexcept;

 private:
  std::unique_ptr<Connection> connection_;
};

}  // namespace beacon
