#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "server/flight/flight_server.h"
#include "server/http/api.h"
#include "server/log.h"
#include "server/services.h"

namespace beacon::server {
namespace {

constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr std::chrono::seconds kGrace(5);

void AllowManyFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string Url(const char* scheme, const std::string& host, int port) {
  return std::format("{}://{}:{}", scheme, host.find(':') != std::string::npos ? '[' + host + ']' : host, port);
}

void Serve(const Settings& settings) {
  // Before any thread starts, so that all leave these to sigwait.
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  AllowManyFiles();
  // Hundreds of threads would each leave free memory in an arena of their own.
  mallopt(M_ARENA_MAX, static_cast<int>(std::max(2U, std::thread::hardware_concurrency())));

  Services services(settings);
  const HttpListener http(settings, [&](const HttpRequest& request) { return Answer(services, request); });
  const std::unique_ptr<FlightServer> flight = settings.serves_flight ? StartFlightServer(services) : nullptr;
  Json started{{"version", Version()},
               {"http", Url(settings.uses_tls() ? "https" : "http", settings.host, http.port()) + settings.base_path},
               {"public", settings.engine.serving && settings.engine.serving->is_public}};
  if (flight) started["flight"] = Url(settings.uses_tls() ? "grpc+tls" : "grpc", settings.flight_host, flight->port());
  Log(Level::kInfo, "listening", started);
  if (!settings.uses_tls() && !IsLoopback(settings.host))
    Log(Level::kWarn, "without TLS, passwords and data cross the network in the clear");

  int number = 0;
  sigwait(&signals, &number);
  Log(Level::kInfo, "stopping");
  services.dispatcher.Close(kGrace);
}

int Main(std::span<char*> words) {
  std::optional<Settings> settings;
  try {
    settings = Settings::Parse(words);
    if (!settings) return 0;
    SetLogLevel(settings->log_level);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\nRun with --help for the usage.\n";
    return kExitUsage;
  }
  try {
    Serve(*settings);
  } catch (const std::exception& error) {
    Log(Level::kError, "cannot serve", {{"error", error.what()}});
    return kExitFailed;
  }
  Log(Level::kInfo, "stopped");
  return 0;
}

}  // namespace
}  // namespace beacon::server

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory while reporting an error can escape.
int main(int argc, char** argv) { return beacon::server::Main(std::span(argv, argc).subspan(argc > 0 ? 1 : 0)); }
