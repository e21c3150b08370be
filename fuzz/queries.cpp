#include <filesystem>
#include <fstream>

#include "common/local_file.h"
#include "common/text.h"
#include "duckdb/common/arrow/arrow.hpp"
#include "engine/engine.h"
#include "targets.h"

namespace beacon::fuzz {
namespace {

namespace fs = std::filesystem;

// A serving engine, which keeps every path within the folder.
struct Sandbox {
  Sandbox() {
    fs::create_directories(root);
    EngineOptions options;
    options.root = root;
    options.threads = 1;
    options.memory_limit = 1 << 30;
    options.serving.emplace();
    engine.emplace(options);
  }
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  Session NewSession() const { return Session(*engine, {}, {.principal = Principal{"admin", true}}); }

  fs::path root = fs::path(TemporaryFolder()) / ("beacon-fuzz-" + RandomName());
  std::optional<Engine> engine;
};

const Sandbox& TheSandbox() {
  static const Sandbox sandbox;
  return sandbox;
}

}  // namespace

void RunQuery(const std::string& sql, const Files& files) {
  const Sandbox& sandbox = TheSandbox();
  fs::remove_all(sandbox.root / "input");
  for (const auto& [name, bytes] : files) {
    if (name != "input" && !name.starts_with("input/")) continue;
    std::error_code ignored;
    fs::create_directories((sandbox.root / name).parent_path(), ignored);
    std::ofstream(sandbox.root / name, std::ios::binary) << bytes;
  }
  sandbox.NewSession().Execute(sql + " LIMIT 1000");
}

void RunStatement(std::string_view text) {
  const std::string sql(text);
  Session::IsComplete(sql);
  Session::HasCredentials(sql);
  Session::MayChangeCatalog(sql);
  // Only our own statements are run. DuckDB's may rightly take any time, and so does hashing a password.
  const std::string lower = AsciiLower(sql);
  const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  if (has("range") || has("series") || has("repeat") || has("password") || has("sleep")) return;
  Session session = TheSandbox().NewSession();
  if (!has("select") && !has("from") && !has("values") && !has("call")) {
    session.Execute(sql);
    return;
  }
  std::array<ArrowSchema, 2> schemas{};
  session.Describe(sql, schemas[0], schemas[1]);
  for (ArrowSchema& schema : schemas) schema.release(&schema);
}

}  // namespace beacon::fuzz
