#pragma once

#include <chrono>
#include <string>

namespace beacon {

// Another server, and how to reach it.
struct [[gnu::visibility("default")]] ServerAddress {
  // From beacon://, grpc://, grpc+tcp://, grpc+tls://, http:// or https:// and host[:port][/path], or that alone.
  static ServerAddress Parse(const std::string& url);

  // For messages.
  std::string Name() const { return host + ':' + std::to_string(port); }

  auto operator<=>(const ServerAddress&) const = default;

  std::string host;  // An IPv6 address has its brackets.
  int port = 0;
  std::string path;         // Without slashes at its ends.
  bool is_web_url = false;  // It began with http:// or https://.
  bool uses_tls = false;
  std::string authorities;  // Certificates in PEM to trust in the place of the system's.

  std::string username;
  std::string password;
  std::string token;

  std::chrono::seconds patience{0};  // For the next rows. Zero is without end.
};

}  // namespace beacon
