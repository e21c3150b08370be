#include <arrow/buffer.h>
#include <arrow/ipc/reader.h>
#include <curl/curl.h>

#include <nlohmann/json.hpp>

#include "common/arrow_status.h"
#include "remote/modules/client/transfer.h"
#include "sql/output/result_metadata.h"

namespace beacon::client {
namespace {

constexpr size_t kKeptTail = 16 << 10;
constexpr long kOk = 200;

class Download final : public arrow::ipc::Listener {
 public:
  Download(const ServerAddress& address, Transfer& transfer) : transfer_(transfer) {
    const std::string url = std::format("{}://{}/{}{}api/query", address.uses_tls ? "https" : "http", address.Name(),
                                        address.path, address.path.empty() ? "" : "/");
    for (const std::string& header :
         {std::string("Content-Type: application/json"), std::format("{}: 1", kExactTypesHeader)})
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_COPYPOSTFIELDS, nlohmann::json{{"sql", transfer.request().sql}}.dump().c_str());
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, 20L);
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_BUFFERSIZE, 1L << 20);
    Set(CURLOPT_ERRORBUFFER, failure_.data());
    Set(CURLOPT_WRITEFUNCTION, Receive);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFOFUNCTION, ShouldStop);
    Set(CURLOPT_XFERINFODATA, this);
    if (!address.token.empty()) {
      Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      Set(CURLOPT_XOAUTH2_BEARER, address.token.c_str());
    } else if (!address.username.empty()) {
      Set(CURLOPT_USERNAME, address.username.c_str());
      Set(CURLOPT_PASSWORD, address.password.c_str());
    }
    std::string authorities = address.authorities;
    curl_blob blob{authorities.data(), authorities.size(), CURL_BLOB_COPY};
    if (!authorities.empty()) Set(CURLOPT_CAINFO_BLOB, &blob);
  }

  void Run() {
    const CURLcode code = curl_easy_perform(handle_.get());
    if (thrown_) std::rethrow_exception(thrown_);
    if (code == CURLE_OK && status() != kOk) {
      const auto body = nlohmann::json::parse(tail_, nullptr, false);
      throw Error("{}", body.is_string() ? body.get<std::string>() : std::format("HTTP status {}", status()));
    }
    if (code == CURLE_OK && has_ended_) return;
    if (const size_t mark = tail_.rfind(kBrokenStreamMark); mark != std::string::npos)
      throw Error("{}", tail_.substr(mark + std::string_view(kBrokenStreamMark).size()));
    throw Error("{}", code == CURLE_OK ? "the answer is cut short" : failure_.data());
  }

  arrow::Status OnSchemaDecoded(std::shared_ptr<arrow::Schema> schema) override {
    transfer_.SetSchema(std::move(schema));
    return arrow::Status::OK();
  }

  arrow::Status OnRecordBatchDecoded(std::shared_ptr<arrow::RecordBatch> batch) override {
    transfer_.Push(std::move(batch));
    return arrow::Status::OK();
  }

  arrow::Status OnEOS() override {
    has_ended_ = true;
    return arrow::Status::OK();
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (curl_easy_setopt(handle_.get(), option, value) != CURLE_OK) throw Error("cannot prepare the request");
  }

  long status() const {
    long status = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  static int ShouldStop(void* self, curl_off_t /*total*/, curl_off_t /*done*/, curl_off_t /*to_send*/,
                        curl_off_t /*sent*/) {
    return static_cast<Download*>(self)->transfer_.is_abandoned() ? 1 : 0;
  }

  static size_t Receive(const char* data, size_t /*one*/, size_t size, void* self) {
    auto& download = *static_cast<Download*>(self);
    try {
      const std::string_view bytes(data, size);
      download.tail_ += bytes.substr(size - std::min(size, kKeptTail));
      download.tail_.erase(0, download.tail_.size() - std::min(download.tail_.size(), kKeptTail));
      // Batches keep the decoder's input, which libcurl is about to reuse.
      if (download.status() == kOk) Check(download.decoder_.Consume(arrow::Buffer::FromString(std::string(bytes))));
      return size;
    } catch (...) {
      download.thrown_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  Transfer& transfer_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> failure_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
  arrow::ipc::StreamDecoder decoder_{std::shared_ptr<Listener>(this, [](Listener*) {})};
  std::string tail_;
  std::exception_ptr thrown_;
  bool has_ended_ = false;
};

class HttpChannel final : public Channel {
 public:
  explicit HttpChannel(ServerAddress address) : address_(std::move(address)) {}

  AwaitRows Start(RemoteRequest request, ArrowArrayStream& out) override {
    return Transfer::Start(
        address_, std::move(request), [address = address_](Transfer& transfer) { Download(address, transfer).Run(); },
        out);
  }

 private:
  ServerAddress address_;
};

}  // namespace

std::shared_ptr<Channel> MakeHttpChannel(const ServerAddress& address) {
  return std::make_shared<HttpChannel>(address);
}

}  // namespace beacon::client
