#include "spile/app/demo/sandbox.h"

#include <array>
#include <cerrno>
#include <filesystem>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spile/http/client.h"

namespace spile::app {

Result<std::unique_ptr<Sandbox>> Sandbox::Start() {
  std::unique_ptr<Sandbox> sandbox(new Sandbox);
  std::string& program = sandbox->program_;
  std::error_code ignored;
  program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("spile-sandbox");
  const auto failure = [&](int code) {
    return Fail(ErrorKind::kStorage, "cannot start {}: {}", program,
                std::generic_category().message(code));
  };

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return failure(errno);
  sandbox->channel_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string option = "--exit-with-stdin";
  const std::array<char*, 3> arguments = {program.data(), option.data(), nullptr};
  const int code = posix_spawn(&sandbox->process_, program.c_str(), &actions, nullptr,
                               arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (code != 0) return failure(code);

  for (char c = 0; read(sandbox->channel_, &c, 1) == 1; sandbox->url_ += c) {
    if (c == '\n') return sandbox;
  }
  return Fail(ErrorKind::kUnavailable, "{} ended before it was ready", program);
}

Sandbox::~Sandbox() {
  if (channel_ >= 0) close(channel_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

Status Sandbox::ChangeOrders(int inserts, int updates, int deletes, const std::string& state_folder,
                             const Context& context) const {
  return Control(
      "/sandbox/change",
      Format(R"({{"insert": {}, "update": {}, "delete": {}}})", inserts, updates, deletes),
      state_folder, context);
}

Status Sandbox::HurryAriba(const std::string& state_folder, const Context& context) const {
  return Control("/sandbox/faults", R"({"ariba_second_ms": 0})", state_folder, context);
}

Status Sandbox::Control(const std::string& path, std::string body, const std::string& state_folder,
                        const Context& context) const {
  SPILE_ASSIGN(
      const auto client,
      http::Client::Make({.name = "demo", .url = url_, .retries = 0, .state_folder = state_folder},
                         [](const http::Response& reply) { return reply.body; }));
  const http::Request request{
      .target = path, .headers = {{"Content-Type", "application/json"}}, .body = std::move(body)};
  SPILE_TRY(client->Send(request, context));
  return {};
}

}  // namespace spile::app
