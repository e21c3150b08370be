#include "server/http/page.h"

#include <filesystem>
#include <fstream>

#include "common/module.h"

namespace beacon::server {
namespace {

constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'";

// By path. Only what is listed here can be asked for.
std::map<std::string, HttpResponse, std::less<>> ReadPage() {
  const std::map<std::string, const char*> types{
      {".html", "text/html; charset=utf-8"}, {".js", "text/javascript"}, {".css", "text/css"},
      {".json", "application/json"},         {".svg", "image/svg+xml"},  {".md", "text/plain; charset=utf-8"}};
  const std::filesystem::path folder = ModuleFolder() + "/beacon-web";
  std::map<std::string, HttpResponse, std::less<>> files;
  std::error_code is_absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, is_absent)) {
    const auto type = types.find(entry.path().extension());
    if (type == types.end()) continue;
    const std::string name = entry.path().lexically_relative(folder);
    std::ifstream file(entry.path(), std::ios::binary);
    // The names of the assets change with their contents.
    const char* caching = name.starts_with("assets/") ? "max-age=31536000, immutable" : "no-cache";
    files[name == "index.html" ? "/" : "/" + name] = {
        .content_type = type->second,
        .body = {std::istreambuf_iterator(file), {}},
        .headers = {
            {"Content-Security-Policy", kPolicy}, {"Referrer-Policy", "no-referrer"}, {"Cache-Control", caching}}};
  }
  files.try_emplace("/",
                    HttpResponse{.content_type = "text/plain",
                                 .body = "This installation has no workbench. /openapi.json describes the API.\n"});
  return files;
}

}  // namespace

std::optional<HttpResponse> PageFile(std::string_view path) {
  if (path.starts_with("/api/")) return std::nullopt;
  static const auto files = ReadPage();
  const auto found = files.find(path.empty() ? "/" : path);
  return found != files.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace beacon::server
