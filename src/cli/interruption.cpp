#include "cli/interruption.h"

#include <array>
#include <atomic>
#include <csignal>

namespace beacon {
namespace {

constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<Session*> current_session = nullptr;
std::atomic<int> received_signal = 0;

void OnSignal(int number) {
  received_signal = number;
  if (Session* session = current_session) session->Cancel();
}

// Without SA_RESTART, so that a write to a stalled pipe is interrupted too.
void Handle(void (*handler)(int)) {
  for (const int number : kSignals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

Interruption::Interruption(Session& session) {
  current_session = &session;
  Handle(OnSignal);
}

Interruption::~Interruption() {
  Handle(SIG_DFL);
  current_session = nullptr;
}

int Interruption::signal() { return received_signal; }

int Interruption::TakeSignal() { return received_signal.exchange(0); }

}  // namespace beacon
