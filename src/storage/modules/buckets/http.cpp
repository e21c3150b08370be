#include "storage/modules/buckets/http.h"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <fstream>
#include <random>
#include <thread>

#include "common/error.h"
#include "common/text.h"
#include "storage/modules/buckets/connections.h"
#include "storage/modules/buckets/settings.h"

namespace beacon::buckets {
namespace {

using std::chrono::milliseconds;

uint64_t NumberOf(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// One attempt.
class Exchange {
 public:
  explicit Exchange(Request request) : request_(std::move(request)) {
    if (!handle_) throw std::bad_alloc();
    SetTarget();
    SetBody();
    SetHeaders();
    Set(CURLOPT_ERRORBUFFER, failure_.data());
    Set(CURLOPT_WRITEFUNCTION, &Exchange::OnBody);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_HEADERFUNCTION, &Exchange::OnHeader);
    Set(CURLOPT_HEADERDATA, this);
  }

  CURLcode Run(const CheckCancelled& check) {
    const CURLcode result = Perform(handle_.get(), check);
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    long redirects = 0;
    const char* url = nullptr;
    curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    curl_easy_getinfo(handle_.get(), CURLINFO_EFFECTIVE_URL, &url);
    if (redirects > 0 && url != nullptr) response.redirected_to = url;
    return response.is_too_long ? CURLE_OK : result;
  }

  std::string Failure(CURLcode result) const { return failure_[0] != 0 ? failure_.data() : curl_easy_strerror(result); }

  Response response;

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  void SetTarget() {
    constexpr long kBufferBytes = 512 << 10;
    constexpr long kMostRedirects = 10;
    static const long timeout = NumberVariable("BEACON_HTTP_TIMEOUT_SECS", 30);
    static const std::string authorities = Variable({"SSL_CERT_FILE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"});
    std::string url = request_.url;
    if (!request_.query.empty()) url += (url.find('?') == std::string::npos ? '?' : '&') + FormEncoded(request_.query);
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, url.starts_with("https") ? "https" : "http,https");
    Set(CURLOPT_FOLLOWLOCATION, static_cast<long>(request_.follows_redirects));
    Set(CURLOPT_MAXREDIRS, kMostRedirects);
    // HTTP/2 would put all ranges on one connection.
    Set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    Set(CURLOPT_USERAGENT, "beacon");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_CONNECTTIMEOUT, timeout);
    Set(CURLOPT_LOW_SPEED_TIME, timeout);
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    if (!authorities.empty()) Set(CURLOPT_CAINFO, authorities.c_str());
    if (request_.key_id.empty()) return;
    Set(CURLOPT_AWS_SIGV4, std::format("aws:amz:{}:s3", request_.signing_region).c_str());
    Set(CURLOPT_USERNAME, request_.key_id.c_str());
    Set(CURLOPT_PASSWORD, request_.secret_key.c_str());
  }

  void SetBody() {
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method != "PUT" && request_.method != "POST") return;
    if (!request_.body_file.empty()) file_.open(request_.body_file, std::ios::binary);
    Set(CURLOPT_UPLOAD, 1L);
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body_size()));
    Set(CURLOPT_READFUNCTION, &Exchange::OnUpload);
    Set(CURLOPT_READDATA, this);
    request_.headers.emplace("expect", "");
  }

  void SetHeaders() {
    for (const auto& [name, value] : request_.headers) {
      const std::string line = value.empty() ? name + ':' : std::format("{}: {}", name, value);
      if (std::ranges::any_of(line, [](uint8_t c) { return c < ' '; }))
        throw Error("the header '{}' cannot hold a line break or another control character", Trim(name));
      headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    }
    Set(CURLOPT_HTTPHEADER, headers_.get());
  }

  static size_t OnUpload(char* out, size_t /*one*/, size_t room, Exchange* self) {
    const size_t count = std::min(room, self->request_.body_size() - self->sent_);
    const uint64_t offset = std::exchange(self->sent_, self->sent_ + count);
    if (self->request_.body_file.empty()) return self->request_.body.copy(out, count, offset);
    self->file_.seekg(static_cast<std::streamoff>(self->request_.body_range.offset + offset));
    return self->file_.read(out, static_cast<std::streamsize>(count)) ? count : CURL_READFUNC_ABORT;
  }

  static size_t OnHeader(const char* text, size_t /*one*/, size_t size, Exchange* self) try {
    const std::string_view line(text, size);
    if (line.starts_with("HTTP/")) self->response = {};
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      self->response.headers[AsciiLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
    return size;
  } catch (const std::bad_alloc&) {
    return CURL_WRITEFUNC_ERROR;
  }

  static size_t OnBody(const char* bytes, size_t /*one*/, size_t size, Exchange* self) try {
    std::string& body = self->response.body;
    const uint64_t expected = body.empty() ? NumberOf(self->response.Header("content-length")) : 0;
    self->response.is_too_long = std::max(expected, body.size() + size) > self->request_.most_bytes;
    if (self->response.is_too_long) return CURL_WRITEFUNC_ERROR;
    if (expected > 0) body.reserve(expected);
    body.append(bytes, size);
    return size;
  } catch (const std::bad_alloc&) {
    return CURL_WRITEFUNC_ERROR;
  }

  Request request_;
  std::ifstream file_;
  uint64_t sent_ = 0;
  std::array<char, CURL_ERROR_SIZE> failure_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

bool MayPass(CURLcode result, long status) {
  constexpr std::array kResults{CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_OPERATION_TIMEDOUT,
                                CURLE_SEND_ERROR,      CURLE_RECV_ERROR,           CURLE_PARTIAL_FILE,
                                CURLE_GOT_NOTHING,     CURLE_SSL_CONNECT_ERROR,    CURLE_SEND_FAIL_REWIND};
  constexpr std::array kStatuses{408L, 429L, 500L, 502L, 503L, 504L};
  return result != CURLE_OK ? std::ranges::count(kResults, result) > 0 : std::ranges::count(kStatuses, status) > 0;
}

// Random, so that requests that failed together do not come back together.
void Pause(long attempt, const Response& response, const CheckCancelled& check) {
  constexpr uint64_t kLongestSeconds = 20;
  thread_local std::minstd_rand random(std::random_device{}());
  const uint64_t most = std::min(uint64_t{100} << std::min(attempt, 10L), kLongestSeconds * 1000);
  const uint64_t asked = std::min(NumberOf(response.Header("retry-after")), kLongestSeconds) * 1000;
  const auto end = std::chrono::steady_clock::now() + milliseconds(asked + (most / 2) + (random() % (most / 2)));
  for (; std::chrono::steady_clock::now() < end; check()) std::this_thread::sleep_for(milliseconds(10));
}

}  // namespace

Response Send(const std::function<Request()>& make, const CheckCancelled& check,
              const std::function<bool(const Response&)>& asks_retry) {
  static const long retries = NumberVariable("BEACON_HTTP_RETRIES", 6);
  for (long attempt = 0;; ++attempt) {
    Exchange exchange(make());
    const CURLcode result = exchange.Run(check);
    Response& response = exchange.response;
    response.was_retried = attempt > 0;
    const bool is_retried =
        MayPass(result, response.status) || (result == CURLE_OK && asks_retry && asks_retry(response));
    if (!is_retried || attempt >= retries) {
      if (result != CURLE_OK) throw Error("the request failed: {}", exchange.Failure(result));
      return std::move(response);
    }
    Pause(attempt, response, check);
  }
}

std::string FormEncoded(const Fields& fields) {
  std::string text;
  for (const auto& [name, value] : fields)
    text += std::format("{}{}={}", text.empty() ? "" : "&", PercentEncoded(name), PercentEncoded(value));
  return text;
}

int64_t ParseTime(const std::string& text) {
  std::tm parts{};
  const bool is_iso = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) != nullptr;
  const std::time_t seconds = is_iso ? timegm(&parts) : curl_getdate(text.c_str(), nullptr);
  return std::clamp<int64_t>(seconds, 0, UINT32_MAX) * 1'000'000'000;
}

}  // namespace beacon::buckets
