#include "cli/query_command.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cli/interruption.h"
#include "cli/table_printer.h"

namespace beacon {
namespace {

constexpr size_t kLargestScript = size_t{256} << 20;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

class PlainPrinter final : public TextSink {
 public:
  explicit PlainPrinter(Console& console) : console_(console) {}

  void Begin(const std::vector<ResultColumn>& /*columns*/, bool /*is_plan*/) override {}
  void Write(std::string_view text) override { console_.Print(text); }
  void End() override {}

 private:
  Console& console_;
};

}  // namespace

std::string ReadScript(const std::string& path) {
  const auto failure = [&] { return Error("cannot read '{}': {}", path, std::generic_category().message(errno)); };
  const std::unique_ptr<std::FILE, CloseFile> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
  std::FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) throw failure();
  std::string script;
  std::array<char, BUFSIZ> block{};
  while (std::feof(file) == 0) {
    script.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    if (std::ferror(file) != 0) throw failure();
    if (script.size() > kLargestScript) throw Error("'{}' has more than {} MiB of SQL", path, kLargestScript >> 20);
  }
  return script;
}

Observer ObserverOn(Console& console) {
  Observer observer{.on_notice = [&](const std::string& notice) { console.Report("notice", notice); }};
  if (console.can_show_progress()) observer.on_progress = [&](double fraction) { console.ShowProgress(fraction); };
  return observer;
}

void RunQuery(Session& session, const std::string& script, TextFormat format, Console& console) {
  const Interruption interruption(session);
  if (format == TextFormat::kDisplay) {
    TablePrinter printer(console);
    session.QueryText(script, format, printer);
  } else {
    PlainPrinter printer(console);
    session.QueryText(script, format, printer);
  }
}

}  // namespace beacon
