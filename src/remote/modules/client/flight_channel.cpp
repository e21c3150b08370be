#include <arrow/flight/client.h>
#include <arrow/flight/sql/client.h>

#include "common/arrow_status.h"
#include "remote/modules/client/transfer.h"
#include "sql/output/result_metadata.h"

namespace beacon::client {
namespace {

namespace flight = arrow::flight;

constexpr flight::TimeoutDuration kLoginTime(20);
constexpr flight::TimeoutDuration kCancellationTime(1);

bool HasCode(const arrow::Status& status, flight::FlightStatusCode code) {
  const auto detail = flight::FlightStatusDetail::UnwrapStatus(status);
  return detail && detail->code() == code;
}

// Without what Arrow and gRPC put around the server's own words.
std::string MessageOf(const arrow::Status& status) {
  std::string message = status.message();
  for (const char* tail : {". gRPC client debug context", ". Detail: "})
    message.resize(std::min(message.find(tail), message.size()));
  constexpr std::string_view kHead = " with message: ";
  if (const size_t head = message.find(kHead); head < message.find('\n') && message.starts_with("Flight "))
    message.erase(0, head + kHead.size());
  return HasCode(status, flight::FlightStatusCode::Unavailable) ? "the server is not available: " + message : message;
}

class FlightChannel final : public Channel, public std::enable_shared_from_this<FlightChannel> {
 public:
  explicit FlightChannel(ServerAddress address) : address_(std::move(address)) {}

  AwaitRows Start(RemoteRequest request, ArrowArrayStream& out) override {
    const auto fetch = [self = shared_from_this()](Transfer& transfer) {
      const arrow::Status status = self->Fetch(transfer);
      // gRPC would wait ever longer before it tried to connect again.
      if (HasCode(status, flight::FlightStatusCode::Unavailable)) self->Keep({});
      if (!status.ok()) throw Error("{}", MessageOf(status));
    };
    return Transfer::Start(address_, std::move(request), fetch, out);
  }

 private:
  struct Login {
    std::shared_ptr<flight::FlightClient> client;
    std::string authorization;
  };

  void Keep(Login login) {
    const std::scoped_lock lock(mutex_);
    login_ = std::move(login);
  }

  arrow::Result<Login> LogIn(bool anew) {
    if (const std::scoped_lock lock(mutex_); login_.client && !anew) return login_;
    auto options = flight::FlightClientOptions::Defaults();
    options.tls_root_certs = address_.authorities;
    // A server that has vanished without a word is then an error within a minute.
    options.generic_options.insert(options.generic_options.end(), {{"grpc.keepalive_time_ms", 30'000},
                                                                   {"grpc.keepalive_timeout_ms", 20'000},
                                                                   {"grpc.http2.max_pings_without_data", 0}});
    const std::string url = std::format("grpc+{}://{}", address_.uses_tls ? "tls" : "tcp", address_.Name());
    ARROW_ASSIGN_OR_RAISE(const flight::Location location, flight::Location::Parse(url));
    Login login{.authorization = address_.token.empty() ? "" : "Bearer " + address_.token};
    ARROW_ASSIGN_OR_RAISE(login.client, flight::FlightClient::Connect(location, options));
    if (!address_.username.empty()) {
      flight::FlightCallOptions call;
      call.timeout = kLoginTime;
      ARROW_ASSIGN_OR_RAISE(const auto header,
                            login.client->AuthenticateBasicToken(call, address_.username, address_.password));
      login.authorization = header.second;
    }
    Keep(login);
    return login;
  }

  // Calls `work` again with a new token if the old one has expired.
  template <typename Work>
  auto WithLogin(const RemoteRequest& request, const Work& work) -> decltype(work(nullptr, {})) {
    for (const bool is_retry : {false, true}) {
      ARROW_ASSIGN_OR_RAISE(const Login login, LogIn(is_retry));
      flight::FlightCallOptions call;
      call.headers = {{kExactTypesHeader, "1"}};
      if (!login.authorization.empty()) call.headers.emplace_back("authorization", login.authorization);
      if (!request.route.empty()) call.headers.emplace_back(kRouteHeader, request.route);
      auto result = work(login.client, call);
      if (is_retry || address_.username.empty() || !HasCode(result.status(), flight::FlightStatusCode::Unauthenticated))
        return result;
    }
    return arrow::Status::UnknownError("unreachable");
  }

  arrow::Status Fetch(Transfer& transfer) {
    using Client = std::shared_ptr<flight::FlightClient>;
    const RemoteRequest& request = transfer.request();
    const auto ask = [&](const Client& client, const flight::FlightCallOptions& call) {
      flight::sql::FlightSqlClient sql(client);
      return request.sql.empty() ? sql.GetTables(call, nullptr, nullptr, nullptr, false, nullptr)
                                 : sql.Execute(call, request.sql);
    };
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<flight::FlightInfo> info, WithLogin(request, ask));
    for (const flight::FlightEndpoint& endpoint : info->endpoints()) {
      Client user;  // It must outlive its reader.
      const auto get = [&](const Client& client, const flight::FlightCallOptions& call) {
        // DoGet gives nothing to cancel until the first message has come.
        transfer.WhenAbandoned([client, brief = call, info]() mutable {
          brief.timeout = kCancellationTime;
          static_cast<void>(client->CancelFlightInfo(
              brief, flight::CancelFlightInfoRequest(std::make_unique<flight::FlightInfo>(*info))));
        });
        user = client;
        return client->DoGet(call, endpoint.ticket);
      };
      ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<flight::FlightStreamReader> reader, WithLogin(request, get));
      ARROW_RETURN_NOT_OK(Read(std::make_shared<Reading>(user, reader), transfer));
    }
    if (!info->endpoints().empty()) return arrow::Status::OK();
    return info->GetSchema(nullptr)
        .Map([&](const auto& schema) {
          transfer.SetSchema(schema);
          return true;
        })
        .status();
  }

  struct Reading {
    std::shared_ptr<flight::FlightClient> client;
    std::shared_ptr<flight::FlightStreamReader> reader;
  };

  static arrow::Status Read(const std::shared_ptr<Reading>& reading, Transfer& transfer) try {
    transfer.WhenAbandoned([reading] { reading->reader->Cancel(); });
    ARROW_ASSIGN_OR_RAISE(auto schema, reading->reader->GetSchema());
    transfer.SetSchema(std::move(schema));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(flight::FlightStreamChunk chunk, reading->reader->Next());
      if (!chunk.data && !chunk.app_metadata) return arrow::Status::OK();
      if (chunk.data) transfer.Push(std::move(chunk.data));
    }
  } catch (const Error&) {
    reading->reader->Cancel();
    throw;
  }

  ServerAddress address_;
  std::mutex mutex_;
  Login login_;
};

}  // namespace

std::shared_ptr<Channel> MakeFlightChannel(const ServerAddress& address) {
  return std::make_shared<FlightChannel>(address);
}

}  // namespace beacon::client
