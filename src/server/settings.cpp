#include "server/settings.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <thread>

#include "common/text.h"

namespace beacon::server {
namespace {

constexpr int kLastPort = 65535;

// Each option has a variable, whose name is BEACON_ and that of the option unless another is given.
class Options {
 public:
  template <typename Value>
  CLI::Option* Add(const std::string& name, Value& value, const std::string& help, std::string variable = "") {
    if (variable.empty()) {
      for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
    }
    return app.add_option("--" + name, value, help)->envname("BEACON_" + variable)->capture_default_str();
  }

  CLI::App app{"Publish an archive over HTTP and Arrow Flight SQL.", "beacon serve"};
};

// CLI11 passes over a variable that fails an option's check, so ranges are checked here.
void CheckRange(std::string_view name, int64_t value, int64_t least, int64_t most = INT32_MAX) {
  if (value < least || value > most) throw Error("--{} must be from {} to {}, not {}", name, least, most, value);
}

void Complete(Settings& settings, const std::string& data_dir, const std::string& root, const ServingOptions& serving) {
  if (settings.certificate_file.empty() != settings.key_file.empty()) throw Error("TLS needs --tls-cert and --tls-key");
  for (const std::string& folder : serving.link_folders) {
    if (!std::filesystem::is_directory(folder)) throw Error("--link-folders: '{}' is not a folder", folder);
  }
  const std::string admin = AsciiLower(settings.logins.admin_name);
  if (admin.empty() || admin == Principal::kAnonymous || admin.find(':') != std::string::npos)
    throw Error("'{}' cannot be the admin's name", admin);
  if (settings.flight_host.empty()) settings.flight_host = settings.host;
  const std::string given_path = std::exchange(settings.base_path, "");
  for (const std::string_view part : Split(given_path, "/")) settings.base_path += std::format("/{}", part);
  if (const char* password = std::getenv("BEACON_ADMIN_PASSWORD")) settings.admin_password = password;

  settings.scratch_folder = std::filesystem::absolute(data_dir) / "catalog" / "scratch";
  settings.engine.data_dir = data_dir;
  settings.engine.root = root.empty() ? EngineOptions::RootInBucket().value_or("") : root;
  if (settings.engine.root.empty()) {
    settings.engine.root = JoinPath(data_dir, "datasets");
    std::filesystem::create_directories(settings.engine.root);
  }
  ServingOptions& kept = settings.engine.serving.emplace(serving);
  if (settings.uses_tls()) kept.hidden.push_back(settings.key_file);
}

}  // namespace

std::optional<Settings> Settings::Parse(std::span<char*> words) {
  Settings settings;
  Limits& limits = settings.limits;
  ServingOptions serving;
  std::string root;
  std::string data_dir = "./data";
  std::string memory;
  uint64_t megabytes = 0;
  bool enforces = true;
  int64_t query_time = limits.query_time.count();
  int64_t stall_time = limits.stall_time.count();
  int64_t token_life = settings.logins.token_life.count();
  limits.running_queries = std::max(8U, 2 * std::thread::hardware_concurrency());

  Options options;
  options.Add("root", root, "The archive: a folder or a URL (default: datasets in the data folder)");
  options.Add("data-dir", data_dir, "Where tables, users and the index are kept");
  options.app.add_flag("--public", serving.is_public, "Let everybody read all that is not denied");
  options.Add("auth-enforce", enforces, "False is the same as --public");
  options.Add("host", settings.host, "The address to listen on");
  options.Add("port", settings.port, "The port of HTTP; 0 takes a free one");
  options.Add("flight-port", settings.flight_port, "The port of Flight SQL", "FLIGHT_SQL_PORT");
  options.Add("flight-host", settings.flight_host, "Its address (default: --host)", "FLIGHT_SQL_HOST");
  options.Add("flight", settings.serves_flight, "Whether to serve Flight SQL", "FLIGHT_SQL_ENABLE");
  options.Add("tls-cert", settings.certificate_file, "The certificate chain for both ports, in PEM");
  options.Add("tls-key", settings.key_file, "Its private key, in PEM");
  options.Add("base-path", settings.base_path, "What every path of HTTP begins with");
  options.Add("link-folders", serving.link_folders, "Where else links in the root may lead")->delimiter(',');
  options.Add("cors-allowed-origins", settings.allowed_origins, "Web pages that may query, or *")->delimiter(',');
  options.Add("allowed-hosts", settings.allowed_hosts, "Other names of a server on loopback")->delimiter(',');
  options.Add("admin-username", settings.logins.admin_name, "The password is BEACON_ADMIN_PASSWORD");
  options.Add("anonymous", settings.allows_anonymous, "Whether to serve without a login", "AUTH_ANONYMOUS_ENABLED");
  options.Add("flight-anonymous", settings.allows_anonymous_flight, "The same, for Flight SQL alone",
              "FLIGHT_SQL_ALLOW_ANONYMOUS");
  options.Add("token-ttl-secs", token_life, "How long a token lasts", "FLIGHT_SQL_TOKEN_TTL_SECS");
  options.Add("enable-sql", settings.allows_sql, "False leaves only JSON queries to all but the admin");
  options.Add("default-table", settings.default_table, "For a JSON query without `from`");
  options.Add("threads", settings.engine.threads, "For queries (default: every core)", "WORKER_THREADS");
  options.Add("memory-limit", memory, "For all queries, such as 8GB (default: 80% of memory)");
  options.Add("vm-memory-size", megabytes, "The same, in MiB");
  options.Add("query-timeout-secs", query_time, "With its wait in the queue; 0 is no limit");
  options.Add("stall-timeout-secs", stall_time, "For a client that stops reading or sending");
  options.Add("max-running-queries", limits.running_queries, "Others wait");
  options.Add("max-queued-queries", limits.queued_queries, "Others are refused");
  options.Add("max-body-bytes", limits.body_bytes, "Of a request");
  options.Add("max-upload-bytes", limits.upload_bytes, "Of a dataset");
  options.Add("max-output-bytes", limits.output_bytes, "Of a result that is made as a file");
  options.Add("max-failed-logins", settings.logins.most_failures, "In a minute, for a name from an address");
  options.Add("log-level", settings.log_level, "debug, info, warn or error");
  try {
    options.app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    options.app.exit(request);
    return std::nullopt;
  }

  CheckRange("port", settings.port, 0, kLastPort);
  CheckRange("flight-port", settings.flight_port, 0, kLastPort);
  CheckRange("query-timeout-secs", query_time, 0);
  CheckRange("stall-timeout-secs", stall_time, 1);
  CheckRange("token-ttl-secs", token_life, 1);
  CheckRange("max-running-queries", static_cast<int64_t>(limits.running_queries), 1, 4096);
  CheckRange("max-queued-queries", static_cast<int64_t>(limits.queued_queries), 0, 4096);
  CheckRange("max-body-bytes", static_cast<int64_t>(limits.body_bytes), 1);
  CheckRange("max-failed-logins", settings.logins.most_failures, 1, 1'000'000);
  limits.query_time = std::chrono::seconds(query_time);
  limits.stall_time = std::chrono::seconds(stall_time);
  settings.logins.token_life = std::chrono::seconds(token_life);
  if (megabytes != 0) settings.engine.memory_limit = megabytes << 20;
  if (!memory.empty()) settings.engine.memory_limit = EngineOptions::ParseSize(memory);
  serving.is_public |= !enforces;
  Complete(settings, data_dir, root, serving);
  return settings;
}

}  // namespace beacon::server
