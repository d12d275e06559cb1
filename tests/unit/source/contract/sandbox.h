#pragma once

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/outcomes.h"
#include "core/scratch_folder.h"
#include "spile/http/client.h"

namespace spile::contract {

/// A spile-sandbox on loopback, shared by all tests. It ends with this process.
class Sandbox {
 public:
  static Sandbox& Get() {
    static Sandbox sandbox;
    return sandbox;
  }

  ~Sandbox() {
    close(input_);
    waitpid(process_, nullptr, 0);
  }

  /// Settings that reach it, with no logon.
  http::Settings Http() const {
    return {.name = "sandbox", .url = url_, .retries = 0, .state_folder = state_.path};
  }

  /// Calls the control API, which docs/reference/sandbox.md describes. A `body` makes it a POST.
  nlohmann::json Control(const std::string& path, const nlohmann::json& body = nullptr) const {
    http::Request request{"/sandbox/" + path, {{"Content-Type", "application/json"}}};
    if (!body.is_null()) request.body = body.dump();
    return nlohmann::json::parse(
        Must(Must(http::Client::Make(Http(), {}))->Send(request, {})).body);
  }

 private:
  Sandbox() {
    std::array<int, 2> input{};
    std::array<int, 2> output{};
    if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) {
      throw std::runtime_error("cannot make a pipe");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    const std::array<const char*, 5> arguments = {SPILE_SANDBOX, "--exit-with-stdin", "--orders=20",
                                                  "--ariba-records=40", nullptr};
    const int failed = posix_spawn(&process_, SPILE_SANDBOX, &actions, nullptr,
                                   const_cast<char* const*>(arguments.data()), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    input_ = input[1];
    for (char c = 0; read(output[0], &c, 1) == 1 && c != '\n';) url_ += c;
    close(output[0]);
    if (failed != 0 || url_.empty()) throw std::runtime_error("cannot start " SPILE_SANDBOX);
  }

  ScratchFolder state_;
  pid_t process_ = 0;
  int input_ = -1;
  std::string url_;
};

}  // namespace spile::contract
