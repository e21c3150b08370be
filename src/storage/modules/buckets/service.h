#pragma once

#include <atomic>
#include <pugixml.hpp>

#include "storage/modules/buckets/http.h"
#include "storage/modules/buckets/settings.h"

namespace beacon::buckets {

// What all kinds of server share: ranged reads of one version, and how failures are told.
class Service : public Bucket {
 public:
  std::optional<ObjectPart> Get(const std::string& key, ByteRange range, const FileInfo* version,
                                const CheckCancelled& check) override;
  void Delete(const std::string& key, const CheckCancelled& check) override;

 protected:
  // Its URL is relative to the bucket's.
  virtual Request ObjectRequest(const std::string& method, const std::string& key) const;

  // Completes the URL and adds credentials. False if there are none.
  virtual bool Authorize(Request& request, const CheckCancelled& check) = 0;

  // Whether the answer says that there is no such object; not that there is no such bucket, nor a gateway's 404.
  virtual bool IsAbsent(const Response& response) const = 0;

  // The service's short name for a failure. Its longer messages may quote credentials.
  virtual std::string CodeOf(const Response& response) const;

  virtual bool AsksRetry(const Response& /*response*/) { return false; }
  virtual void RequireVersion(const FileInfo& version, Request& request) const;
  virtual FileInfo Describe(const Response& response) const;

  Response Exchange(const Request& request, const CheckCancelled& check);
  // Throws unless it succeeds.
  Response Demand(const Request& request, const CheckCancelled& check);
  // False if a request with a condition finds that the object exists.
  bool Commit(const Request& request, const CheckCancelled& check);

  [[noreturn]] void Fail(const Response& response) const;

 private:
  std::atomic<bool> is_anonymous_ = false;
};

pugi::xml_document ParseXml(const Response& response, const char* root);

std::string WithoutQuotes(std::string_view etag);

// A file that is small enough for one request is one part.
std::vector<ByteRange> PartsOf(const std::string& local_path);

std::string Base64(std::string_view bytes);

std::shared_ptr<Bucket> OpenS3(const std::string& bucket, Settings settings);
std::shared_ptr<Bucket> OpenGcs(const std::string& bucket, const Settings& settings);
std::shared_ptr<Bucket> OpenAzure(const std::string& container, Settings settings);
std::shared_ptr<Bucket> OpenWebServer(std::string origin, Settings settings);

}  // namespace beacon::buckets
