#include "common/local_file.h"
#include "common/text.h"
#include "server/http/results.h"
#include "server/http/route.h"
#include "server/json_query/members.h"
#include "server/log.h"
#include "storage/url.h"

namespace beacon::server {
namespace {

// The files of the root, for one request.
struct Archive {
  explicit Archive(const Exchange& exchange)
      : session(exchange.services.engine, {}, {.principal = exchange.principal}) {}

  static void CheckPath(const std::string& path) {
    if (path.starts_with('/') || path.ends_with('/') || IsUrl(path))
      throw Error("'{}' is not the path of a file from the root", path);
  }

  FileInfo FileAt(const std::string& path) const {
    CheckPath(path);
    const std::optional<FileInfo> info = store->Stat(path);
    if (!info || info->is_folder) throw HttpError(kNotFound, std::format("{}: no such file", path));
    return *info;
  }

  Session session;
  std::shared_ptr<const Store> store = session.OpenStore();
};

// Nothing of it shows until all of it has come.
class Upload {
 public:
  Upload(const Store& store, std::string path, bool overwrites) : path_(std::move(path)), overwrites_(overwrites) {
    Archive::CheckPath(path_);
    if (const std::optional<FileInfo> old = store.Stat(path_); old && (!overwrites || old->is_folder)) Conflict();
    draft_ = store.Create(path_);
    Naming([&] { file_ = std::make_unique<OutputFile>(draft_->local_path()); });
  }

  void Write(std::string_view bytes) {
    Naming([&] { file_->Write(size_, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}); });
    size_ += bytes.size();
  }

  HttpResponse Publish() {
    Naming([&] { file_->Close(); });
    if (!draft_->Publish(overwrites_ ? IfPresent::kReplace : IfPresent::kKeep)) Conflict();
    const Json uploaded{{"path", path_}, {"size", size_}};
    Log(Level::kInfo, "upload", uploaded);
    return JsonResponse(uploaded);
  }

 private:
  [[noreturn]] void Conflict() const { throw HttpError(kConflict, std::format("'{}' exists already", path_)); }
  void Naming(const std::function<void()>& work) const {
    WithErrorContext([&] { return path_; }, work);
  }

  std::string path_;
  bool overwrites_;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<OutputFile> file_;
  uint64_t size_ = 0;
};

// The file is the body, at `path`; or a form's file, in the folder of its field `prefix`.
HttpResponse UploadFile(const Exchange& exchange) {
  const Archive archive(exchange);
  const std::string path = exchange.request.Parameter("path");
  std::string prefix;
  std::optional<Upload> upload;
  const auto open_part = [&](const std::string& name, const std::string& file_name) -> BodySink {
    if (upload) throw Error("the file must be the last part of the form, and the only one");
    if (!name.empty() && file_name.empty())
      return [&, is_prefix = name == "prefix"](std::string_view bytes) {
        prefix += is_prefix && prefix.size() <= PATH_MAX ? bytes : "";
      };
    if (path.empty() && file_name.empty()) exchange.Need("path");
    upload.emplace(*archive.store, path.empty() ? JoinPath(prefix, file_name) : path,
                   AsciiLower(exchange.request.Parameter("overwrite")) == "true");
    return [&](std::string_view bytes) { upload->Write(bytes); };
  };
  exchange.request.read_body(exchange.services.settings.limits.upload_bytes, open_part);
  if (!upload) throw Error("the form has no file");
  return upload->Publish();
}

std::string PathOf(const Exchange& exchange) {
  return exchange.Need(exchange.request.parameters.contains("file_path") ? "file_path" : "path");
}

HttpResponse DownloadFile(const Exchange& exchange) {
  const auto archive = std::make_shared<Archive>(exchange);
  const FileInfo info = archive->FileAt(PathOf(exchange));
  return RespondWithFile(archive->store->Open(info), archive, BaseName(info.path));
}

HttpResponse DeleteFile(const Exchange& exchange) {
  const Archive archive(exchange);
  const std::string path = archive.FileAt(PathOf(exchange)).path;
  archive.store->Remove(path);
  Log(Level::kInfo, "deletion", {{"path", path}});
  return {.status = exchange.last_segment == "datasets" ? kNoContent : kOk};
}

std::string QuotedList(const std::vector<std::string>& texts, char mark) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + Quoted(text, mark);
  return list;
}

std::string CreateSql(const std::string& name, const std::string& format, const std::vector<std::string>& locations) {
  return std::format("CREATE EXTERNAL TABLE {} STORED AS {} LOCATION {}", Quoted(name, '"'), Quoted(format, '\''),
                     QuotedList(locations, '\''));
}

HttpResponse CreateExternalTable(const Exchange& exchange) {
  const Json body = exchange.Body();
  Members table(body, "the table");
  std::string sql = CreateSql(table.Text({"name"}), table.Text({"file_type"}), table.Texts({"location"}));
  if (const auto partitions = table.Texts({"partition_cols"}); !partitions.empty())
    sql += std::format(" PARTITIONED BY ({})", QuotedList(partitions, '"'));
  if (const Json* given = table.Find({"options"})) {
    Members options(*given, "'options'");
    std::vector<std::string> pairs;
    for (const auto& [key, value] : given->items())
      pairs.push_back(Quoted(key, '\'') + ' ' + Quoted(options.Text({key.c_str()}), '\''));
    sql += std::format(" OPTIONS ({})", Join(pairs, ", "));
  }
  table.ExpectNoOthers();
  exchange.NewQuery(sql)->Execute();
  return {};
}

HttpResponse CreateLogicalTable(const Exchange& exchange) {
  const Json body = exchange.Body();
  Members table(body, "the table");
  Members files(Members(table.Need({"table_type"}), "'table_type'").Need({"logical"}), "'logical'");
  const std::string name = table.Text({"table_name"});
  const std::string create = CreateSql(name, files.Text({"file_format"}), files.Texts({"glob_paths"}));
  const std::string description = table.TextOr({"description"}, "");
  files.ExpectNoOthers();
  exchange
      .NewQuery(description.empty() ? create
                                    : std::format("BEGIN; {}; COMMENT ON VIEW {} IS {}; COMMIT", create,
                                                  Quoted(name, '"'), Quoted(description, '\'')))
      ->Execute();
  return {};
}

HttpResponse DropTable(const Exchange& exchange) {
  exchange.NewQuery("DROP TABLE " + Quoted(exchange.Need("table_name"), '"'))->Execute();
  return {};
}

HttpResponse Check(const Exchange& /*exchange*/) { return JsonResponse({{"is_admin", true}}); }
HttpResponse Users(const Exchange& exchange) { return JsonResponse(exchange.Rows("SHOW USERS")); }

HttpResponse Roles(const Exchange& exchange) {
  return JsonResponse(
      exchange.Rows("SELECT name, ARRAY(SELECT {effect: effect, scope: scope, target: target} FROM list_grants() WHERE "
                    "role = name) AS rules "
                    "FROM list_roles() ORDER BY name"));
}

}  // namespace

std::vector<Route> AdminRoutes() {
  constexpr auto kAdmin = Route::Access::kAdmin;
  using Body = Route::Body;
  return {
      {"GET", "/api/admin/check", kAdmin, Check, "Whether the caller is the admin"},
      {"GET", "/api/admin/auth/users", kAdmin, Users, "The users, with their roles"},
      {"GET", "/api/admin/auth/roles", kAdmin, Roles, "The roles, with their rules"},
      {"POST", "/api/admin/datasets/upload", kAdmin, UploadFile, "Add a file", {"path!", "overwrite"}, Body::kBytes},
      {"GET", "/api/admin/datasets/download", kAdmin, DownloadFile, "Fetch a file", {"path!"}},
      {"DELETE", "/api/admin/datasets", kAdmin, DeleteFile, "Remove a file", {"path!"}},
      {"POST",
       "/api/admin/external-tables",
       kAdmin,
       CreateExternalTable,
       "Create a table from name, file_type, location, partition_cols and options",
       {},
       Body::kJson},
      {"POST",
       "/api/admin/upload-file",
       kAdmin,
       UploadFile,
       "Add a file from a form, for beacon-api",
       {},
       Body::kBytes},
      {"GET", "/api/admin/download-file", kAdmin, DownloadFile, "Fetch a file, for beacon-api", {"file_path!"}},
      {"DELETE", "/api/admin/delete-file", kAdmin, DeleteFile, "Remove a file, for beacon-api", {"file_path!"}},
      {"POST",
       "/api/admin/create-table",
       kAdmin,
       CreateLogicalTable,
       "Create a table, for beacon-api",
       {},
       Body::kJson},
      {"DELETE", "/api/admin/delete-table", kAdmin, DropTable, "Drop a table, for beacon-api", {"table_name!"}}};
}

}  // namespace beacon::server
