#include <cstdio>
#include <cstdlib>

#include "spile/cli/handlers.h"
#include "spile/core/calendar.h"
#include "spile/server/serve.h"
#include "spile/worker/child.h"

namespace spile::cli {
namespace {

Result<server::Options> ServeOptions(const Call& call) {
  server::Options options{.folder = call.ProjectFolder(),
                          .profile = call.One("--profile"),
                          .version = SPILE_VERSION,
                          .url = call.One("--url"),
                          .tls_cert = call.One("--tls-cert"),
                          .tls_key = call.One("--tls-key"),
                          .behind_tls_proxy = call.Has("--behind-tls-proxy")};
  for (const char* option : {"--profile", "--host"}) {
    if (call.Has(option) && call.One(option).empty()) {
      return Fail(ErrorKind::kUsage, "{} needs a name", option);
    }
  }
  if (call.Has("--host")) options.host = call.One("--host");
  const int64_t port =
      call.Has("--port") ? ParseInteger(call.One("--port")).value_or(-1) : options.port;
  if (port < 0 || port > 65535) return Fail(ErrorKind::kUsage, "--port is from 0 to 65535");
  options.port = static_cast<int>(port);
  if (const char* token = std::getenv("SPILE_TOKEN")) options.token = token;
  return options;
}

void LogLine(std::string_view text) {
  const std::string line = Format("{} {}", FormatTimestamp(Now() / kSecond * kSecond), text);
  std::fputs(Message(line).c_str(), stderr);
}

}  // namespace

Result<int> ServeCommand(const Call& call) {
  if (call.Has("--task")) return worker::ServeTask(call.stop).transform([] { return kExitDone; });
  SPILE_ASSIGN(const server::Options options, ServeOptions(call));
  const auto ready = [&](const std::string& url) {
    Print(url + "\n");
    std::ignore = FlushOutput();
    Say(Format("Open this address for the console{}. Ctrl-C stops the server.",
               options.token ? ", and give it SPILE_TOKEN" : ""));
  };
  SPILE_TRY(server::Serve(options, ready, LogLine, call.stop));
  return kExitDone;
}

std::vector<Command> ServeCommands() {
  using enum Parameter::Kind;
  return {{"serve",
           "Run jobs on their schedules, with a web console",
           {{"--port", kOptional, "7745 by default; 0 for any that is free", "PORT"},
            {"--host", kOptional, "The address to listen on; 127.0.0.1 by default", "ADDRESS"},
            {"--url", kOptional, "The https address at which other machines reach it", "URL"},
            {"--tls-cert", kOptional, "A certificate and its chain, in PEM", "FILE"},
            {"--tls-key", kOptional, "The certificate's key, in PEM", "FILE"},
            {"--behind-tls-proxy", kFlag, "A proxy in front provides TLS"},
            {"--task", kFlag, "Only for the processes that the server itself starts"}},
           {"spile serve", "spile serve --port 8080 --project erp",
            "spile serve --behind-tls-proxy --url https://spile.example.com"},
           ServeCommand}};
}

}  // namespace spile::cli
