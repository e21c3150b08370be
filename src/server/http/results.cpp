#include "server/http/results.h"

#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/compression.h>
#include <zip.h>

#include <filesystem>
#include "common/arrow_status.h"
#include "server/http/listener.h"
#include "sql/output/result_metadata.h"
#include "storage/local_store.h"
#include "storage/url.h"

namespace beacon::server {
namespace {

using Kind = OutputFormat::Kind;

constexpr size_t kGatheredBytes = 64 << 10;
constexpr size_t kFilePiece = 1 << 20;
constexpr size_t kNoticeHeaderBytes = 3000;

// Arrow writes each small part of a message on its own.
// NOLINTNEXTLINE(misc-multiple-inheritance): it is Arrow's class that has several.
class Body final : public arrow::io::OutputStream {
 public:
  explicit Body(const BodySink& sink) : sink_(sink) {}

  arrow::Status Write(const void* data, int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    position_ += size;
    if (gathered_.size() + bytes.size() > kGatheredBytes) ARROW_RETURN_NOT_OK(Flush());
    if (bytes.size() > kGatheredBytes) return Send(bytes);
    gathered_ += bytes;
    return arrow::Status::OK();
  }
  using Writable::Write;

  arrow::Status Flush() override { return Send(std::exchange(gathered_, {})); }
  arrow::Status Close() override { return Flush(); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  bool closed() const override { return false; }

 private:
  arrow::Status Send(std::string_view bytes) try {
    sink_(bytes);
    return arrow::Status::OK();
  } catch (const Error& error) {
    return arrow::Status::IOError(error.what());
  }

  const BodySink& sink_;
  std::string gathered_;
  int64_t position_ = 0;
};

// A reader takes the end of the bytes after any whole message for the end of the stream, in a saved file too.
std::string HalfAMessage(const std::string& cause) {
  const std::string text = kBrokenStreamMark + cause.substr(0, 4000);
  const std::array<int32_t, 2> prefix{-1, 8192};
  return std::string(reinterpret_cast<const char*>(prefix.data()), sizeof(prefix)) + text;
}

void WriteArrow(Query& query, const std::shared_ptr<arrow::Schema>& schema, bool is_file, bool compresses,
                const BodySink& sink) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.use_threads = false;
  if (compresses) options.codec = Take(arrow::util::Codec::Create(arrow::Compression::ZSTD, 1));
  Body body(sink);
  const auto writer = Take(is_file ? arrow::ipc::MakeFileWriter(&body, schema, options)
                                   : arrow::ipc::MakeStreamWriter(&body, schema, options));
  try {
    while (const auto batch = query.Next()) {
      Check(writer->WriteRecordBatch(*batch));
      Check(body.Flush());
    }
  } catch (const Error& error) {
    query.Finish();
    sink(HalfAMessage(error.what()));
    throw;
  }
  Check(writer->Close());
  Check(body.Flush());
}

bool AddToZip(zip_t* archive, const std::string& file, const std::string& name) {
  zip_source_t* source = zip_source_file(archive, file.c_str(), 0, ZIP_LENGTH_TO_END);
  const zip_int64_t entry = source != nullptr ? zip_file_add(archive, name.c_str(), source, 0) : -1;
  if (entry < 0) zip_source_free(source);
  return entry >= 0 && zip_set_file_compression(archive, entry, ZIP_CM_DEFLATE, 1) == 0;
}

// A file, or all that is in a folder.
void Zip(const std::string& file, const std::string& archive_path, const Query& query) {
  zip_t* archive = zip_open(archive_path.c_str(), ZIP_CREATE | ZIP_EXCL, nullptr);
  if (archive == nullptr) throw Error("cannot create the archive");
  const auto is_stopped = [](zip_t*, void* own) { return static_cast<const Query*>(own)->is_stopped() ? 1 : 0; };
  zip_register_cancel_callback_with_state(archive, is_stopped, nullptr, const_cast<Query*>(&query));
  std::error_code is_no_folder;
  const std::filesystem::recursive_directory_iterator entries(file, is_no_folder);
  bool is_whole = !is_no_folder || AddToZip(archive, file, std::string(BaseName(file)));
  for (const auto& entry : entries)
    is_whole =
        is_whole && (entry.is_directory() || AddToZip(archive, entry.path(), entry.path().lexically_relative(file)));
  if (is_whole && zip_close(archive) == 0) return;
  const std::string cause = zip_strerror(archive);
  zip_discard(archive);
  throw Error("cannot write the archive: {}", cause);
}

std::string Attachment(std::string_view name) {
  const std::string encoded = PercentEncoded(name);
  return encoded == name ? std::format(R"(attachment; filename="{}")", name)
                         : "attachment; filename*=UTF-8''" + encoded;
}

HttpResponse RespondWithExport(const std::shared_ptr<Query>& query, OutputFormat& format) {
  const char* zipped_name = format.target.format == "zarr" ? "output.zarr" : "output.txt";
  query->ToFile(format.target, format.kind == Kind::kZippedFile ? zipped_name : format.file_name);
  std::string path = format.target.path;
  if (format.kind == Kind::kZippedFile) {
    path += ".zip";
    Zip(format.target.path, path, *query);
  }
  query->Finish();
  const LocalStore disk("/");
  return RespondWithFile(disk.Open(disk.Stat(path).value_or(FileInfo())), query, format.file_name);
}

}  // namespace

HttpResponse RespondWithFile(std::shared_ptr<const File> file, std::shared_ptr<void> owner, std::string_view name) {
  HttpResponse response{.content_type = "application/octet-stream",
                        .headers = {{"Content-Disposition", Attachment(name)}},
                        .length = file->size()};
  response.stream = [kept = std::pair(std::move(owner), std::move(file))](const BodySink& sink) {
    const File& source = *kept.second;
    Buffer piece;
    for (uint64_t offset = 0; offset < source.size(); offset += kFilePiece) {
      source.Read(offset, piece.Reset(std::min<uint64_t>(kFilePiece, source.size() - offset)));
      sink(AsText(piece.bytes()));
    }
  };
  return response;
}

HttpResponse RespondWithResult(const Exchange& exchange, const std::shared_ptr<Query>& query, OutputFormat format) {
  HttpResponse response;
  if (format.kind == Kind::kFile || format.kind == Kind::kZippedFile) {
    response = RespondWithExport(query, format);
  } else if (format.kind == Kind::kCsv || format.kind == Kind::kJson) {
    query->StartText(format.kind == Kind::kCsv ? TextFormat::kCsv : TextFormat::kJson);
    response.stream = [query](const BodySink& sink) { query->WriteText(sink); };
  } else {
    // On one machine, compressing takes longer than sending.
    const bool compresses =
        !IsLoopback(exchange.request.address) || !exchange.request.Header("x-forwarded-for").empty();
    response.stream = [query, schema = query->StartArrow(), is_file = format.kind == Kind::kArrowFile,
                       compresses](const BodySink& sink) { WriteArrow(*query, schema, is_file, compresses, sink); };
  }
  response.content_type = format.content_type;
  if (!format.file_name.empty() && !response.length)
    response.headers.emplace("Content-Disposition", Attachment(format.file_name));
  response.headers.emplace("x-beacon-query-id", query->id());
  // Proxies refuse long headers. The query's record has them all.
  size_t bytes = 0;
  for (const std::string& notice : query->notices()) {
    const std::string text = PercentEncoded(notice, " /:'()=*");
    bytes += text.size();
    if (bytes <= kNoticeHeaderBytes) response.headers.emplace("x-beacon-notice", text);
  }
  return response;
}

}  // namespace beacon::server
