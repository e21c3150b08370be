#include "cli/console.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <format>
#include <system_error>

#include "cli/interruption.h"

namespace beacon {
namespace {

constexpr std::chrono::milliseconds kBarDelay(500);
constexpr std::chrono::milliseconds kBarInterval(100);
constexpr size_t kBarWidth = 30;
constexpr size_t kUsualTerminalWidth = 80;
constexpr int kPipeBytes = 1 << 20;
constexpr std::string_view kClearLine = "\r\x1b[K";

size_t TerminalWidth(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualTerminalWidth;
}

// There is nowhere to report a failure of this.
void WriteError(std::string_view text) { static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr)); }

}  // namespace

Console::Console()
    : output_is_terminal_(isatty(STDOUT_FILENO) != 0),
      errors_are_terminal_(isatty(STDERR_FILENO) != 0),
      start_(Clock::now()),
      next_drawing_(start_ + kBarDelay) {
  // These then come as errors of write, and the engine can clean up.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // A larger pipe means fewer switches to its reader. It fails harmlessly on anything else.
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, kPipeBytes);
}

Console::~Console() { ClearProgress(); }

void Console::Print(std::string_view text) {
  if (output_is_terminal_ && !text.empty()) {
    ClearProgress();
    next_drawing_ = Clock::now() + kBarDelay;
    mid_line_ = !text.ends_with('\n');
  }
  while (!text.empty()) {
    if (Interruption::signal() != 0) throw Cancelled();
    const ssize_t count = write(STDOUT_FILENO, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&output, 1, -1);
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno != EINTR) {
      throw Error("cannot write the output: {}", std::generic_category().message(errno));
    }
  }
}

void Console::Report(std::string_view label, std::string_view message) {
  ClearProgress();
  WriteError(std::format("{}: {}\n", label, PrintableLines(message)));
}

void Console::RestartClock() {
  start_ = Clock::now();
  next_drawing_ = start_ + kBarDelay;
}

void Console::ShowProgress(double fraction) {
  const Clock::time_point now = Clock::now();
  if (now < next_drawing_ || mid_line_) return;
  next_drawing_ = now + kBarInterval;
  std::string line = "working";
  if (fraction >= 0) {
    fraction = std::min(fraction, 1.0);
    const std::string done(static_cast<size_t>(fraction * kBarWidth), '#');
    line = std::format("{:3}% [{:<{}}]", static_cast<int>(fraction * 100), done, kBarWidth);
  }
  line += std::format(" {:.1f} s", std::chrono::duration<double>(now - start_).count());
  WriteError(std::string(kClearLine) + line.substr(0, TerminalWidth(STDERR_FILENO) - 1));
  bar_is_drawn_ = true;
}

void Console::ClearProgress() {
  if (bar_is_drawn_) WriteError(kClearLine);
  bar_is_drawn_ = false;
}

std::optional<size_t> Console::output_width() const {
  if (!output_is_terminal_) return std::nullopt;
  return TerminalWidth(STDOUT_FILENO);
}

}  // namespace beacon
