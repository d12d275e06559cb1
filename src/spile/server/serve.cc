#include "spile/server/serve.h"

#include <algorithm>

#include "spile/server/api.h"
#include "spile/server/guard.h"
#include "web/assets.h"

namespace spile::server {
namespace {

std::string MediaType(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "application/octet-stream";
}

Response Page(const Request& request, const scheduler::Scheduler& scheduler) {
  if (request.method != "GET") return Failure(404, "not_found", "only /api/ takes more than GET");
  if (request.path == "/healthz") return {.type = "text/plain", .body = "ok\n"};
  if (request.path == "/metrics") {
    return {.type = "text/plain; version=0.0.4",
            .body = scheduler::Metrics(scheduler.GetOverview())};
  }
  const std::string path = request.path.size() <= 1 ? "index.html" : request.path.substr(1);
  const auto assets = web::Assets();
  const auto asset = std::ranges::find(assets, path, &web::Asset::path);
  if (asset == assets.end()) return Failure(404, "not_found", "there is no such page");
  return {.type = MediaType(path),
          .body = std::string(asset->content),
          .immutable = path.starts_with("assets/")};
}

}  // namespace

Status Serve(const Options& options, const std::function<void(const std::string& url)>& ready,
             const std::function<void(std::string_view)>& log, const std::stop_token& stop) {
  SPILE_ASSIGN(const Guard guard, Guard::Make(options));
  SPILE_ASSIGN(const auto scheduler,
               scheduler::Scheduler::Open(options.folder, options.profile, log));
  Api api(*scheduler, options.version, stop);
  const auto answer = [&](const Request& request) {
    return request.path.starts_with("/api/") ? api.Handle(request) : Page(request, *scheduler);
  };
  const auto listening = [&](int port) {
    scheduler->Start();
    ready(guard.Url(port) + (options.token ? "" : "#token=" + guard.token().Reveal()));
  };
  return Listen(options, guard, answer, listening, stop);
}

}  // namespace spile::server
