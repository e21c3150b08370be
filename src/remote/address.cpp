#include "remote/address.h"

#include <charconv>

#include "common/error.h"
#include "storage/url.h"

namespace beacon {
namespace {

constexpr int kFlightPort = 32011;
constexpr int kHttpPort = 80;
constexpr int kHttpsPort = 443;
constexpr int kLastPort = 65535;

}  // namespace

ServerAddress ServerAddress::Parse(const std::string& url) {
  const size_t scheme_end = url.find("://");
  const std::string scheme = scheme_end == std::string::npos ? "beacon" : url.substr(0, scheme_end);
  const Url parts("beacon://" + url.substr(scheme_end == std::string::npos ? 0 : scheme_end + 3));
  if (url.find('@') != std::string::npos) throw Error("give a user name and a password apart from the server's URL");
  ServerAddress address{.host = parts.authority,
                        .path = parts.key.substr(0, parts.key.find_last_not_of('/') + 1),
                        .is_web_url = scheme == "http" || scheme == "https",
                        .uses_tls = scheme == "https" || scheme == "grpc+tls"};
  if (!address.is_web_url && !address.uses_tls && scheme != "beacon" && scheme != "grpc" && scheme != "grpc+tcp")
    throw Error("'{}': a server's URL begins with beacon://, grpc://, grpc+tls://, http:// or https://", url);
  address.port = address.uses_tls ? kHttpsPort : kHttpPort;
  if (!address.is_web_url) address.port = kFlightPort;
  if (const size_t colon = address.host.rfind(':'); colon != std::string::npos && !address.host.ends_with(']')) {
    const char* end = address.host.data() + address.host.size();
    const auto parsed = std::from_chars(address.host.data() + colon + 1, end, address.port);
    if (parsed.ec != std::errc() || parsed.ptr != end || address.port < 1 || address.port > kLastPort)
      throw Error("'{}': the port must be a number from 1 to {}", url, kLastPort);
    address.host.resize(colon);
  }
  if (address.host.empty() || PercentEncoded(address.host, "[]:") != address.host)
    throw Error("'{}' does not name a host", url);
  return address;
}

}  // namespace beacon
