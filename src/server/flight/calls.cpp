#include "server/flight/calls.h"

#include <arrow/flight/server_auth.h>
#include <arrow/flight/server_middleware.h>

#include "auth/crypto.h"
#include "auth/denied.h"
#include "common/text.h"
#include "remote/channel.h"
#include "server/log.h"
#include "sql/output/result_metadata.h"
#include "storage/url.h"

namespace beacon::server {
namespace {

using flight::FlightStatusCode;
using flight::ServerCallContext;

constexpr const char* kLogin = "login";
// The message travels in a header, of which clients take 8 KB: twice, and percent-encoded.
constexpr size_t kLongestMessage = 1200;

std::string HeaderOf(const ServerCallContext& context, std::string_view name) {
  const auto found = context.incoming_headers().find(name);
  return found != context.incoming_headers().end() ? std::string(found->second) : "";
}

// From ipv4:1.2.3.4:567 or ipv6:%5B::1%5D:567, as HTTP spells it.
std::string AddressOf(const ServerCallContext& context) {
  std::string address = PercentDecoded(context.peer().substr(0, context.peer().rfind(':')));
  std::erase_if(address.erase(0, address.find(':') + 1), [](char c) { return c == '[' || c == ']'; });
  return address;
}

struct Login final : flight::ServerMiddleware {
  std::string name() const override { return kLogin; }
  void SendingHeaders(flight::AddCallHeaders* /*headers*/) override {}
  void CallCompleted(const arrow::Status& /*status*/) override {}

  Principal principal;
};

class LoginCheck final : public flight::ServerMiddlewareFactory, public flight::ServerAuthHandler {
 public:
  explicit LoginCheck(Services& services) : services_(services) {}

  arrow::Status StartCall(const flight::CallInfo& call, const ServerCallContext& context,
                          std::shared_ptr<flight::ServerMiddleware>* out) override {
    return Answering<arrow::Status>([&] {
      std::string authorization = HeaderOf(context, "authorization");
      if (const std::string token = HeaderOf(context, "auth-token-bin"); authorization.empty() && !token.empty())
        authorization = "Bearer " + token;
      const auto login = std::make_shared<Login>();
      // A handshake may have the password in its message.
      if (call.method != flight::FlightMethod::Handshake || !authorization.empty())
        login->principal = Identify(context, authorization);
      *out = login;
      return arrow::Status::OK();
    });
  }

  arrow::Status Authenticate(const ServerCallContext& context, flight::ServerAuthSender* sender,
                             flight::ServerAuthReader* reader) override {
    return Answering<arrow::Status>([&] {
      std::string authorization = HeaderOf(context, "authorization");
      // Else a token would never end.
      if (AsciiLower(authorization).starts_with("bearer")) {
        context.AddHeader("authorization", authorization);
        return arrow::Status::OK();
      }
      Principal principal = CallerOf(context).principal;
      std::string message;
      const bool has_message = authorization.empty() && reader->Read(&message).ok();
      if (flight::BasicAuth given;
          has_message && flight::BasicAuth::Deserialize(message, &given).ok() && !given.username.empty())
        authorization = "Basic " + ToBase64(given.username + ':' + given.password);
      if (principal == Principal()) principal = Identify(context, authorization);
      const std::string token = services_.logins.NewToken(principal);
      context.AddHeader("authorization", "Bearer " + token);
      return has_message ? sender->Write(token) : arrow::Status::OK();
    });
  }

  arrow::Status IsValid(const ServerCallContext& /*context*/, const std::string& /*token*/,
                        std::string* /*peer*/) override {
    return arrow::Status::OK();
  }

 private:
  Principal Identify(const ServerCallContext& context, const std::string& authorization) {
    const Settings& settings = services_.settings;
    return services_.Identify(authorization, AddressOf(context),
                              settings.allows_anonymous && settings.allows_anonymous_flight);
  }

  Services& services_;
};

template <typename Kind>
bool Is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

}  // namespace

void AddLogins(Services& services, flight::FlightServerOptions& options) {
  const auto check = std::make_shared<LoginCheck>(services);
  options.auth_handler = check;
  options.middleware.emplace_back(kLogin, check);
}

Caller CallerOf(const ServerCallContext& context) {
  return {"flight",
          static_cast<const Login*>(context.GetMiddleware(kLogin))->principal,
          AddressOf(context),
          [&context] { return context.is_cancelled(); },
          HeaderOf(context, kRouteHeader),
          !HeaderOf(context, kExactTypesHeader).empty()};
}

arrow::Status StatusOf(const std::exception& error) {
  const std::string message = ToValidUtf8(std::string_view(error.what()).substr(0, kLongestMessage));
  if (Is<BadCredentials>(error)) return MakeFlightError(FlightStatusCode::Unauthenticated, message);
  if (Is<Denied>(error) || Is<TooManyFailures>(error)) return MakeFlightError(FlightStatusCode::Unauthorized, message);
  if (Is<Busy>(error)) return MakeFlightError(FlightStatusCode::Unavailable, message);
  if (Is<TimedOut>(error)) return MakeFlightError(FlightStatusCode::TimedOut, message);
  if (Is<Cancelled>(error)) return MakeFlightError(FlightStatusCode::Cancelled, message);
  if (Is<Error>(error)) return arrow::Status::Invalid(message);
  Log(Level::kError, "call failed", {{"error", error.what()}});
  return MakeFlightError(FlightStatusCode::Internal, "an internal error; see the server's log");
}

}  // namespace beacon::server
