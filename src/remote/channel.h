#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "common/module.h"
#include "remote/address.h"

struct ArrowArrayStream;

// The client of other servers, which the module remote/modules/client holds.
namespace beacon {

// The servers that a query has come through, between commas.
inline constexpr const char* kRouteHeader = "x-beacon-route";

struct RemoteRequest {
  std::string sql;  // Without it, the answer is Flight SQL's list of tables.
  std::string route;
  // Called on the thread that reads the stream.
  std::function<bool()> is_cancelled;
  std::function<void(const std::string&)> on_notice;
};

// Thread-safe.
class Channel {
 public:
  // Waits so long at most, and says whether the stream can be read without waiting.
  using AwaitRows = std::function<bool(std::chrono::milliseconds)>;

  virtual ~Channel() = default;

  // Returns at once, and fetches a little ahead of the reader. Every failure comes through the stream, and names the
  // server. Releasing the stream cancels the query there.
  virtual AwaitRows Start(RemoteRequest request, ArrowArrayStream& out) = 0;
};

enum class Protocol : uint8_t { kFlightSql, kHttp };

}  // namespace beacon

extern "C" [[gnu::visibility("default")]] void BeaconOpenChannel(const beacon::ServerAddress& address,
                                                                 beacon::Protocol protocol,
                                                                 std::shared_ptr<beacon::Channel>& out);

namespace beacon {

// It connects when it is first used.
inline std::shared_ptr<Channel> OpenChannel(const ServerAddress& address, Protocol protocol) {
  std::shared_ptr<Channel> channel;
  ModuleFunction<decltype(BeaconOpenChannel)>("client", "BeaconOpenChannel")(address, protocol, channel);
  return channel;
}

}  // namespace beacon
