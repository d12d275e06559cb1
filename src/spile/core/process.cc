#include "spile/core/process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spile {
namespace {

/// Turns this process into the program. If it returns, `errno` says why.
void Become(const char* program, char* const* words, int socket, const Process::Options& options) {
  setpgid(0, 0);
  dup2(socket, STDIN_FILENO);
  if (options.with_stdout) dup2(socket, STDOUT_FILENO);
  if (options.drops_stderr) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  if (access(options.folder.c_str(), X_OK) == 0 && chdir(options.folder.c_str()) != 0) return;
  execvp(program, words);
}

}  // namespace

Result<std::unique_ptr<Process>> Process::Start(const std::string& program, Names arguments,
                                                const Options& options) {
  const auto failure = [&](int code) {
    return Fail(ErrorKind::kUnavailable, "cannot start {}: {}", program,
                std::generic_category().message(code));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return failure(errno);
  auto process = std::make_unique<Process>();
  process->socket_ = ends[0];
  std::vector<char*> words(arguments.size() + 1);
  for (size_t at = 0; at < arguments.size(); ++at) words[at] = arguments[at].data();
  // `posix_spawn` cannot choose the folder before glibc 2.29. The child shares this memory until it
  // becomes the program, so it must not allocate.
  volatile int code = 0;
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (id == 0) {
    Become(program.c_str(), words.data(), ends[1], options);
    code = errno;
    _exit(1);
  }
  if (id < 0) code = errno;
  process->id_ = id;
  close(ends[1]);
  if (code != 0) return failure(code);
  return process;
}

Process::~Process() {
  End();
  close(socket_);
}

bool Process::IsAlive() const {
  siginfo_t ended{};
  return id_ > 0 && waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

std::string Process::End() {
  int status = 0;
  if (const pid_t id = std::exchange(id_, 0); id > 0) {
    kill(id, SIGKILL);
    while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
    }
  }
  return WIFSIGNALED(status) ? Format("signal {}", WTERMSIG(status))
                             : Format("exit code {}", WEXITSTATUS(status));
}

}  // namespace spile
