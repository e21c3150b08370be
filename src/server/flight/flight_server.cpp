#include "server/flight/flight_server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include "common/arrow_status.h"
#include "common/private_file.h"
#include "server/flight/calls.h"
#include "server/flight/statement_service.h"

namespace beacon::server {
namespace {

constexpr int kSpareThreads = 256;

void Configure(grpc::ServerBuilder& builder, const Limits& limits) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.body_bytes));
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(
      quota.SetMaxThreads(static_cast<int>(limits.running_queries + limits.queued_queries) + kSpareThreads));
  // Either side pings, to find a peer that has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  // With fewer, gRPC starts and ends a thread for most calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 16);
}

class Running final : public FlightServer {
 public:
  explicit Running(Services& services) : service_(MakeStatementService(services)) {
    const Settings& settings = services.settings;
    const std::string& host = settings.flight_host;
    flight::FlightServerOptions options(Take(flight::Location::ForScheme(
        settings.uses_tls() ? "grpc+tls" : "grpc+tcp", host.find(':') != std::string::npos ? '[' + host + ']' : host,
        settings.flight_port)));
    if (settings.uses_tls())
      options.tls_certificates.push_back(
          {ReadSmallFile(settings.certificate_file).value_or(""), ReadSmallFile(settings.key_file).value_or("")});
    AddLogins(services, options);
    options.builder_hook = [&](void* builder) {
      Configure(*static_cast<grpc::ServerBuilder*>(builder), settings.limits);
    };
    if (!service_->Init(options).ok()) throw Error("cannot listen for Flight SQL on {}:{}", host, settings.flight_port);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  ~Running() override {
    const auto deadline = std::chrono::system_clock::now() + std::chrono::milliseconds(200);
    static_cast<void>(service_->Shutdown(&deadline));
  }

  int port() const override { return service_->port(); }

 private:
  std::unique_ptr<flight::FlightServerBase> service_;
};

}  // namespace

std::unique_ptr<FlightServer> StartFlightServer(Services& services) { return std::make_unique<Running>(services); }

}  // namespace beacon::server
