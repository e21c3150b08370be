#include <malloc.h>
#include <unistd.h>
#include <filesystem>

#include <CLI/CLI.hpp>
#include <csignal>
#include <map>

#include "cli/interruption.h"
#include "cli/query_command.h"
#include "cli/shell.h"
#include "common/local_file.h"
#include "common/text.h"
#include "storage/url.h"

namespace beacon {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitSignalBase = 128;

struct QueryArguments {
  EngineOptions engine;
  TextFormat format = TextFormat::kDisplay;
  std::optional<std::string> sql;
  std::optional<std::string> file;
  std::optional<std::string> output;
  std::optional<std::string> dimensions;
  std::optional<std::string> server;
  std::optional<std::string> user;
  std::optional<std::string> authorities;
  SessionOptions session;
};

// The password comes from the environment or the terminal, since everybody can see a command's arguments.
ServerAddress ServerOf(const QueryArguments& arguments, const std::string& url) {
  const auto variable = [](const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; };
  ServerAddress server = ServerAddress::Parse(url);
  server.username = arguments.user.value_or(variable("BEACON_USERNAME"));
  if (server.username.empty()) {
    server.token = variable("BEACON_TOKEN");
  } else if (server.password = variable("BEACON_PASSWORD"); server.password.empty()) {
    const char* typed = isatty(STDERR_FILENO) != 0 ? getpass("Password: ") : nullptr;
    if (typed == nullptr) throw Error("give the password of '{}' in BEACON_PASSWORD", server.username);
    server.password = typed;
  }
  if (const std::string file = arguments.authorities.value_or(variable("SSL_CERT_FILE"));
      server.uses_tls && !file.empty())
    server.authorities = ReadScript(file);
  return server;
}

// The server is a program of its own: its libraries would slow the start of every other command.
[[noreturn]] void BecomeServer(std::span<char*> words) {
  std::string program = std::filesystem::canonical("/proc/self/exe").replace_filename("beacon-server");
  std::vector<char*> arguments(words.begin(), words.end());
  arguments[0] = program.data();
  arguments.push_back(nullptr);
  execv(program.c_str(), arguments.data());
  throw Error("cannot start {}: {}", program, LastError());
}

void AddSharedOptions(CLI::App& command, QueryArguments& arguments) {
  const std::map<std::string, TextFormat> formats = {
      {"table", TextFormat::kDisplay}, {"csv", TextFormat::kCsv}, {"json", TextFormat::kJson}};
  const auto set_format = [&arguments, formats](const std::string& name) { arguments.format = formats.at(name); };
  const auto set_memory_limit = [&arguments](const std::string& size) {
    arguments.engine.memory_limit = EngineOptions::ParseSize(size);
  };

  command.add_option("--root", arguments.engine.root, "Where relative paths start (default: the working directory)")
      ->check([](const std::string& root) { return IsUrl(root) ? "" : CLI::ExistingDirectory(root); })
      ->option_text("DIR|URL");
  command.add_option("--data-dir", arguments.engine.data_dir, "Where tables and the index of files are kept")
      ->option_text("DIR");
  command.add_option_function<std::string>("--format", set_format, "How results are printed (default: table)")
      ->check(CLI::IsMember(formats))
      ->option_text("table|csv|json");
  command.add_option("--threads", arguments.engine.threads, "Threads to use (default: every core)")
      ->check(CLI::Range(1U, EngineOptions::kMostThreads))
      ->option_text("N");
  command.add_option_function<std::string>("--memory-limit", set_memory_limit, "Such as 2GB (default: 80% of memory)")
      ->option_text("SIZE");
  CLI::Option* server = command.add_option("--server", arguments.server, "Run on a server: http(s):// or beacon://")
                            ->excludes("--root", "--data-dir")
                            ->option_text("URL");
  command.add_option("--user", arguments.user, "Who to log in as; the password is BEACON_PASSWORD")
      ->needs(server)
      ->option_text("NAME");
  command.add_option("--tls-ca", arguments.authorities, "The certificates to trust, in the place of the system's")
      ->needs(server)
      ->option_text("FILE");
}

void AddQueryCommand(CLI::App& app, QueryArguments& arguments) {
  CLI::App& query = *app.add_subcommand("query", "Run SQL and print the results");
  AddSharedOptions(query, arguments);
  CLI::Option* output =
      query.add_option("-o,--output", arguments.output, "Write the last result to a file, in the format of its ending")
          ->excludes("--format")
          ->option_text("FILE");
  query
      .add_option("--dimensions", arguments.dimensions,
                  "The columns that span the grid of a NetCDF, HDF5 or Zarr output")
      ->needs(output)
      ->option_text("A,B");
  CLI::Option* sql = query.add_option("SQL", arguments.sql, "Statements, separated by semicolons")->option_text(" ");
  query.add_option("-f,--file", arguments.file, "Read the SQL from a file, or from standard input for -")
      ->excludes(sql)
      ->option_text("FILE");
}

// SQL that starts with a comment would be taken for an option. A leading blank prevents that and changes nothing.
std::vector<std::string> ReversedArguments(std::span<char*> words) {
  std::vector<std::string> arguments(words.rbegin(), words.rend());
  for (std::string& argument : arguments) {
    if (argument.starts_with("--") && argument.find('\n') != std::string::npos) argument.insert(0, " ");
  }
  return arguments;
}

std::string ScriptOf(const QueryArguments& arguments) {
  if (!arguments.sql && !arguments.file && isatty(STDIN_FILENO) != 0) throw Error("give the SQL to run, or -f FILE");
  std::string script = arguments.sql ? *arguments.sql : ReadScript(arguments.file.value_or("-"));
  if (!arguments.file && Trim(script).empty()) throw Error("give the SQL to run, or -f FILE");
  return script;
}

void Query(QueryArguments& arguments, const std::string& script, Console& console) {
  arguments.engine.only_reads_catalog = arguments.engine.data_dir && !Session::MayChangeCatalog(script);
  const Engine engine(arguments.engine);
  Session session(engine, ObserverOn(console), arguments.session);
  if (!arguments.output) {
    RunQuery(session, script, arguments.format, console);
    return;
  }
  // Like any other file that a command names, it is relative to the working folder.
  OutputTarget target{IsUrl(*arguments.output) ? *arguments.output
                                               : std::filesystem::absolute(*arguments.output).string()};
  if (arguments.dimensions) target.options.emplace_back("dimensions", std::vector{*arguments.dimensions});
  const Interruption interruption(session);
  session.QueryToFile(script, target);
}

int Main(std::span<char*> words) {
  Console console;
  QueryArguments arguments;
  std::string script;
  CLI::App app("Beacon: SQL over scientific files.", "beacon");
  try {
    if (!words.empty() && std::string_view(words[0]) == "serve") BecomeServer(words);
    arguments.engine.root = EngineOptions::RootInBucket().value_or(".");
    app.set_version_flag("--version", std::format("beacon {}", Version()));
    AddQueryCommand(app, arguments);
    AddSharedOptions(*app.add_subcommand("shell", "Type SQL, with line editing, history and completion"), arguments);
    app.add_subcommand("serve", "Publish an archive over HTTP and Arrow Flight SQL");
    app.require_subcommand(0, 1);
    app.parse(ReversedArguments(words));
    if (app.get_subcommands().empty()) throw Error("give a command, such as: beacon query \"SELECT 1\"");
    if (app.got_subcommand("query")) script = ScriptOf(arguments);
    if (arguments.server) arguments.session.server = ServerOf(arguments, *arguments.server);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::exception& error) {
    console.Report("error", std::format("{}\nRun with --help for the usage.", error.what()));
    return kExitUsage;
  }

  try {
    if (app.got_subcommand("shell"))
      return RunShell(Engine(arguments.engine), arguments.session, arguments.format, console) ? 0 : kExitFailed;
    Query(arguments, script, console);
    return 0;
  } catch (const OutputClosed&) {
    return kExitSignalBase + SIGPIPE;
  } catch (const std::exception& error) {
    console.Report("error", error.what());
    return Interruption::signal() != 0 ? kExitSignalBase + Interruption::signal() : kExitFailed;
  }
}

}  // namespace
}  // namespace beacon

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory while reporting an error can escape.
int main(int argc, char** argv) {
  // Freed blocks are kept for the next chunk, as new pages cost a fifth of the time to unpack one. 32 MiB is the most.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  return beacon::Main(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
}
