#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "server/http/message.h"
#include "server/settings.h"

namespace httplib {
class Server;
}

namespace beacon::server {

// Whether a name or an address is this machine's own.
bool IsLoopback(std::string_view host);

// Speaks HTTP until it is destroyed, with a thread for each connection.
class HttpListener {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  HttpListener(const Settings& settings, Handler handler);
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;
  ~HttpListener();

  int port() const { return port_; }

 private:
  Handler handler_;
  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::jthread thread_;
};

}  // namespace beacon::server
