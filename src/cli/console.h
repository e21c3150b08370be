#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <string_view>

namespace beacon {

// The reader of standard output has gone, as `head` does.
class OutputClosed : public std::exception {};

// Standard output and standard error, and the progress bar that must not get mixed into them.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Writes to standard output. Throws OutputClosed, Cancelled after an Interruption, or Error.
  void Print(std::string_view text);

  // Writes "label: message" to standard error, with control characters escaped.
  void Report(std::string_view label, std::string_view message);

  bool can_show_progress() const { return errors_are_terminal_; }

  // For new work.
  void RestartClock();

  // Draws the bar, once the work has taken long enough to need one. A negative `fraction` is unknown.
  void ShowProgress(double fraction);

  // In columns, if standard output is a terminal.
  std::optional<size_t> output_width() const;

 private:
  using Clock = std::chrono::steady_clock;

  void ClearProgress();

  bool output_is_terminal_;
  bool errors_are_terminal_;
  Clock::time_point start_;
  Clock::time_point next_drawing_;
  bool bar_is_drawn_ = false;
  bool mid_line_ = false;  // The terminal's cursor is after output, which a bar would overwrite.
};

}  // namespace beacon
