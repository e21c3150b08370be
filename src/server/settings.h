#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "auth/logins.h"
#include "engine/engine.h"

namespace beacon::server {

struct Limits {
  std::chrono::seconds query_time{600};  // Zero is without end.
  std::chrono::seconds stall_time{60};   // For a client that has stopped reading or sending.
  size_t running_queries = 0;
  size_t queued_queries = 256;
  uint64_t body_bytes = uint64_t{4} << 20;
  uint64_t upload_bytes = uint64_t{5} << 30;
  uint64_t output_bytes = uint64_t{16} << 30;  // Of a file that is made before it is sent.
};

struct Settings {
  // From the arguments after `serve`, and the environment. Empty if they ask only for help, which it has printed.
  static std::optional<Settings> Parse(std::span<char*> words);

  bool uses_tls() const { return !certificate_file.empty(); }

  EngineOptions engine;
  std::string scratch_folder;

  std::string host = "127.0.0.1";
  int port = 5001;
  std::string base_path;  // Empty, or with a slash before it and none after.
  std::vector<std::string> allowed_origins;
  std::vector<std::string> allowed_hosts;
  std::string certificate_file;
  std::string key_file;

  bool serves_flight = true;
  std::string flight_host;
  int flight_port = 32011;

  LoginOptions logins;
  std::string admin_password;
  bool allows_anonymous = true;
  bool allows_anonymous_flight = true;

  bool allows_sql = true;
  std::string default_table = "default";
  std::string log_level = "info";
  Limits limits;
};

}  // namespace beacon::server
