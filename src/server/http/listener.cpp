#include "server/http/listener.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include <httplib.h>
#include <poll.h>

#include "common/local_file.h"
#include "common/text.h"

namespace beacon::server {
namespace {

constexpr size_t kKeptThreads = 8;
// Beyond those of the queries: for idle connections, and for requests that need no turn, such as that for health.
constexpr size_t kSpareThreads = 1024;
constexpr size_t kRequestsAConnection = 10'000;

std::function<bool()> GoneCheck(const httplib::Request& request) {
  if (request.ssl == nullptr) return request.is_connection_closed;
  // httplib takes TLS's farewell, which it has not read, for a sign of life.
  return [descriptor = SSL_get_fd(static_cast<const SSL*>(request.ssl))] {
    pollfd socket{.fd = descriptor, .events = POLLRDHUP};
    return poll(&socket, 1, 0) > 0;
  };
}

void ReadBody(const httplib::Request& request, const httplib::ContentReader& reader, uint64_t limit,
              const HttpRequest::PartSink& open_part) {
  const auto too_large = [&] {
    return HttpError(kTooLarge, std::format("the body is larger than the limit of {} bytes", limit));
  };
  if (request.get_header_value_u64("Content-Length") > limit) throw too_large();
  BodySink sink;
  uint64_t bytes = 0;
  const auto receive = [&](const char* data, size_t size) {
    bytes += size;
    if (bytes > limit) throw too_large();
    sink({data, size});
    return true;
  };
  const auto begin_part = [&](const httplib::FormData& part) {
    sink = open_part(part.name, part.filename);
    return true;
  };
  const bool is_whole =
      request.is_multipart_form_data() ? reader(begin_part, receive) : begin_part({}) && reader(receive);
  if (!is_whole) throw HttpError(kBadRequest, "the body is cut short, or cannot be decoded");
}

void Send(HttpResponse answer, httplib::Response& response) {
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  if (!answer.stream || answer.length == 0) {
    if (!answer.content_type.empty()) response.set_content(std::move(answer.body), answer.content_type);
    return;
  }
  const auto provide = [stream = std::move(answer.stream)](httplib::DataSink& sink) {
    try {
      stream([&](std::string_view bytes) {
        // To httplib, no bytes are the end.
        if (!bytes.empty() && !sink.write(bytes.data(), bytes.size())) throw Error("the client has gone");
      });
      return true;
    } catch (const std::exception&) {
      return false;
    }
  };
  if (answer.length) {
    response.set_content_provider(
        *answer.length, answer.content_type,
        [provide](size_t offset, size_t, httplib::DataSink& sink) { return offset == 0 && provide(sink); });
    return;
  }
  response.set_chunked_content_provider(answer.content_type, [provide](size_t, httplib::DataSink& sink) {
    const bool is_whole = provide(sink);
    if (is_whole) sink.done();
    return is_whole;
  });
}

void Handle(const HttpListener::Handler& handler, const httplib::Request& given, httplib::Response& response,
            const httplib::ContentReader* reader) {
  // httplib would send a part of a result as if it were one of a file.
  const_cast<httplib::Request&>(given).ranges.clear();
  HttpRequest request{given.method, given.path,        {given.params.begin(), given.params.end()},
                      {},           given.remote_addr, GoneCheck(given)};
  for (const auto& [name, value] : given.headers) request.headers[AsciiLower(name)] = value;
  request.read_body = [&](uint64_t limit, const HttpRequest::PartSink& open_part) {
    if (reader != nullptr) {
      ReadBody(given, *reader, limit, open_part);
    } else {
      open_part("", "");
    }
  };
  Send(handler(request), response);
}

std::unique_ptr<httplib::Server> MakeServer(const Settings& settings) {
  if (!settings.uses_tls()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(settings.certificate_file.c_str(), settings.key_file.c_str());
  if (!server->is_valid())
    throw Error("{} and {} are not a certificate and its key in PEM", settings.certificate_file, settings.key_file);
  return server;
}

}  // namespace

bool IsLoopback(std::string_view host) {
  const bool is_number = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return host == "localhost" || host == "::1" || host == "[::1]" || (is_number && host.starts_with("127."));
}

HttpListener::HttpListener(const Settings& settings, Handler handler)
    : handler_(std::move(handler)), server_(MakeServer(settings)), port_(settings.port) {
  using httplib::Request;
  using httplib::Response;
  const Limits& limits = settings.limits;
  server_->new_task_queue = [most = limits.running_queries + limits.queued_queries + kSpareThreads] {
    return new httplib::ThreadPool(kKeptThreads, most, kSpareThreads);
  };
  // httplib's own choice would let a second server share the port.
  server_->set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server_->set_tcp_nodelay(true)
      .set_keep_alive_max_count(kRequestsAConnection)
      .set_read_timeout(limits.stall_time)
      .set_write_timeout(limits.stall_time)
      .set_payload_max_length(std::max(limits.upload_bytes, limits.body_bytes) + 1);
  // Every request is ours before httplib would read its body into memory.
  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    if (request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    Handle(handler_, request, response, nullptr);
    return httplib::Server::HandlerResponse::Handled;
  });
  const std::string any_path = R"([\s\S]*)";
  server_->Post(any_path, [this](const Request& request, Response& response, const httplib::ContentReader& reader) {
    Handle(handler_, request, response, &reader);
  });
  server_->Post(any_path,
                [this](const Request& request, Response& response) { Handle(handler_, request, response, nullptr); });
  if (port_ == 0) port_ = server_->bind_to_any_port(settings.host);
  if (port_ < 0 || (settings.port != 0 && !server_->bind_to_port(settings.host, port_)))
    throw Error("cannot listen for HTTP on {}:{}: {}", settings.host, settings.port, LastError());
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

HttpListener::~HttpListener() { server_->stop(); }

}  // namespace beacon::server
