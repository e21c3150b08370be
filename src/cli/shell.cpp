#include "cli/shell.h"

#include <editline/readline.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <clocale>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <map>

#include "cli/completion.h"
#include "cli/interruption.h"
#include "cli/query_command.h"
#include "common/text.h"

namespace beacon {
namespace {

constexpr int kKeptStatements = 1000;
constexpr std::string_view kHelp = R"(End a statement with a semicolon. Tab completes tables, columns and functions.
Ctrl-C cancels; Ctrl-D leaves.
.tables                  list the tables
.schema NAME             list the columns of a table or a 'file'
.format table|csv|json   choose how results are printed
.timer on|off            show how long each statement takes
.quit                    leave
)";

// libedit's callbacks take no context.
std::function<std::vector<std::string>(std::string_view line, std::string_view word)> complete;
volatile std::sig_atomic_t was_interrupted = 0;

char* NextCompletion(const char* word, int state) {
  static std::vector<std::string> words;
  if (state == 0) words = complete(rl_line_buffer, word);
  return std::cmp_less(state, words.size()) ? strdup(words[state].c_str()) : nullptr;
}

std::string HistoryPath() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && state[0] == '/') return std::format("{}/beacon/history", state);
  return home != nullptr ? std::format("{}/.local/state/beacon/history", home) : "";
}

class Terminal {
 public:
  Terminal() {
    if (!is_interactive_) return;
    static_cast<void>(std::setlocale(LC_CTYPE, ""));
    rl_readline_name = "beacon";
    rl_completion_entry_function = NextCompletion;
    rl_basic_word_break_characters = " \t\n(),=<>+-*/;|";
    rl_completion_append_character = '\0';
    using_history();
    stifle_history(kKeptStatements);
    read_history(history_.c_str());
  }

  bool is_interactive() const { return is_interactive_; }

  // Empty at the end of the input, and after Ctrl-C, which sets was_interrupted.
  std::optional<std::string> ReadLine(const char* prompt) const {
    was_interrupted = 0;
    if (std::string line; !is_interactive_) return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
    struct sigaction action{};
    action.sa_handler = [](int) { was_interrupted = 1; };
    sigaction(SIGINT, &action, nullptr);
    const std::unique_ptr<char, decltype(&std::free)> line(readline(prompt), &std::free);
    return line ? std::optional<std::string>(line.get()) : std::nullopt;
  }

  // Unless it holds a password.
  void Remember(const std::string& statement) {
    if (!is_interactive_ || Session::HasCredentials(statement)) return;
    add_history(std::string(Trim(statement)).c_str());
    std::error_code ignored;
    std::filesystem::create_directories(std::filesystem::path(history_).parent_path(), ignored);
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    write_history(history_.c_str());
    umask(mask);
  }

 private:
  bool is_interactive_ = isatty(STDIN_FILENO) != 0;
  std::string history_ = HistoryPath();
};

class Shell {
 public:
  Shell(const Engine& engine, const SessionOptions& options, TextFormat format, Console& console)
      : console_(console),
        session_(engine, ObserverOn(console), options),
        completer_(engine, options),
        format_(format) {
    complete = [this](std::string_view line, std::string_view word) {
      return completer_.Complete(script_ + std::string(line), word);
    };
  }

  bool Run() {
    if (terminal_.is_interactive()) console_.Print(std::format("Beacon {}. Type .help for help.\n", Version()));
    while (!has_quit_) {
      const std::optional<std::string> line = terminal_.ReadLine(script_.empty() ? "beacon> " : "   ...> ");
      if (!line && terminal_.is_interactive()) console_.Print("\n");
      if (!line && was_interrupted == 0) break;
      if (!line) {
        script_.clear();
      } else if (script_.empty() && Trim(*line).starts_with('.')) {
        Command(Trim(*line));
      } else if (!script_.empty() || !Trim(*line).empty()) {
        script_ += *line + '\n';
        if (!Session::IsComplete(script_)) continue;
        terminal_.Remember(script_);
        Execute(std::exchange(script_, ""));
      }
    }
    if (!script_.empty() && !terminal_.is_interactive()) Execute(script_);
    return succeeded_;
  }

 private:
  void Command(std::string_view line) {
    static const std::map<std::string_view, TextFormat> formats{
        {"table", TextFormat::kDisplay}, {"csv", TextFormat::kCsv}, {"json", TextFormat::kJson}};
    const std::string_view name = line.substr(0, line.find_first_of(" \t;"));
    const std::string_view argument = Trim(line.substr(name.size()));
    if (name == ".quit" || name == ".exit") {
      has_quit_ = true;
    } else if (name == ".tables") {
      Execute("SHOW TABLES");
    } else if (name == ".schema" && !argument.empty()) {
      Execute(std::format("DESCRIBE FROM {}", argument));
    } else if (name == ".format" && formats.contains(argument)) {
      format_ = formats.at(argument);
    } else if (name == ".timer" && (argument == "on" || argument == "off")) {
      shows_time_ = argument == "on";
    } else {
      console_.Print(kHelp);
    }
  }

  void Execute(const std::string& script) {
    const auto start = std::chrono::steady_clock::now();
    console_.RestartClock();
    try {
      RunQuery(session_, script, format_, console_);
      succeeded_ = true;
    } catch (const Error& error) {
      console_.Report("error", error.what());
      succeeded_ = false;
    }
    const int signal = Interruption::TakeSignal();
    has_quit_ |= signal != 0 && (signal != SIGINT || !terminal_.is_interactive());
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (shows_time_) console_.Report("time", std::format("{:.3f} s", time.count()));
  }

  Console& console_;
  Session session_;
  Completer completer_;
  Terminal terminal_;
  TextFormat format_;
  bool shows_time_ = terminal_.is_interactive();
  std::string script_;
  bool has_quit_ = false;
  bool succeeded_ = true;
};

}  // namespace

bool RunShell(const Engine& engine, const SessionOptions& options, TextFormat format, Console& console) {
  return Shell(engine, options, format, console).Run();
}

}  // namespace beacon
