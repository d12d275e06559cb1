#include "spile/worker/child.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spile/core/remedy.h"
#include "spile/project/files.h"

namespace spile::app {
namespace {

constexpr int kWatchMilliseconds = 10;
constexpr Micros kTimeToStop = 20 * kSecond;
constexpr size_t kStatusWords = 3;

// On the wire: the number of words, then each word's length and bytes.

bool SendFrame(int socket, const Frame& frame) {
  std::string bytes;
  const auto add = [&](size_t size) { bytes.append(reinterpret_cast<char*>(&size), sizeof size); };
  add(frame.size());
  for (const std::string& word : frame) {
    add(word.size());
    bytes += word;
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool Receive(int socket, void* data, size_t size) {
  for (size_t have = 0; have < size;) {
    const ssize_t got = recv(socket, static_cast<char*>(data) + have, size - have, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    have += std::max<ssize_t>(got, 0);
  }
  return true;
}

std::optional<Frame> ReceiveFrame(int socket) {
  size_t size = 0;
  if (!Receive(socket, &size, sizeof size)) return std::nullopt;
  Frame frame(size);
  for (std::string& word : frame) {
    if (!Receive(socket, &size, sizeof size)) return std::nullopt;
    word.resize(size);
    if (!Receive(socket, word.data(), size)) return std::nullopt;
  }
  return frame;
}

/// DuckDB removes what it spilt only if it ends in good order.
void RemoveSpills(const std::string& folder, pid_t process) {
  for (const std::string& name : project::NamesInFolder(folder).value_or(Names())) {
    std::error_code ignored;
    if (name.starts_with(Format("{}-", process)))
      std::filesystem::remove_all(folder + "/" + name, ignored);
  }
}

/// A child whose stdin is a socket. It ends with this object.
class Process {
 public:
  explicit Process(std::string spill_folder) : spill_folder_(std::move(spill_folder)) {}
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    End();
    if (socket_ >= 0) close(socket_);
  }

  /// Returns 0, or an error number.
  int Start() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return errno;
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    // In a group of its own, it hears of Ctrl-C only through the server.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    Names words = {"spile", "serve", "--task"};
    const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
    const int code =
        posix_spawn(&id_, "/proc/self/exe", &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return code;
  }

  int socket() const { return socket_; }
  void Interrupt() const { kill(id_, SIGTERM); }

  /// Resident memory, less mapped files.
  int64_t Bytes() const {
    std::array<char, 128> line{};
    if (FILE* file = std::fopen(Format("/proc/{}/statm", id_).c_str(), "re")) {
      std::ignore = std::fread(line.data(), 1, line.size() - 1, file);
      std::fclose(file);
    }
    const Names pages = Split(line.data(), ' ');
    if (pages.size() < 3) return 0;
    return (ParseInteger(pages[1]).value_or(0) - ParseInteger(pages[2]).value_or(0)) *
           getpagesize();
  }

  /// Kills it if it lives, and says how it ended.
  std::string End() {
    int status = 0;
    if (const pid_t id = std::exchange(id_, 0); id > 0) {
      kill(id, SIGKILL);
      while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
      }
      RemoveSpills(spill_folder_, id);
    }
    return WIFSIGNALED(status) ? Format("signal {}", WTERMSIG(status))
                               : Format("exit code {}", WEXITSTATUS(status));
  }

 private:
  std::string spill_folder_;
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace

Status RunInChild(const Edition& edition, const Frame& order, const Supervisor& supervisor) {
  const Context context{supervisor.stop};
  SPILE_TRY(context.Check());
  Process child(edition.project.StateFolder() + "/spill");
  if (const int code = child.Start(); code != 0) {
    return Fail(ErrorKind::kUnavailable, "cannot start a process: {}",
                std::generic_category().message(code));
  }
  Frame project = {edition.project.folder(), edition.project.profile()};
  for (const auto& [file, text] : edition.texts) project.insert(project.end(), {file, text});
  std::optional<Micros> stopping_since;
  const bool sent = SendFrame(child.socket(), project) && SendFrame(child.socket(), order);
  while (sent && Ticks() - stopping_since.value_or(Ticks()) < kTimeToStop) {
    if (supervisor.stop.stop_requested() && !stopping_since) {
      child.Interrupt();
      stopping_since = Ticks();
    }
    SPILE_TRY(supervisor.watch(child.Bytes()));
    pollfd readable{.fd = child.socket(), .events = POLLIN};
    if (poll(&readable, 1, kWatchMilliseconds) <= 0) continue;
    const auto frame = ReceiveFrame(child.socket());
    if (!frame) break;
    if (frame->empty()) continue;
    if (frame->front() == "end") return StatusEnding(*frame);
    SPILE_TRY(supervisor.hear(*frame));
  }
  SPILE_TRY(context.Check());
  return Fail(ErrorKind::kUnavailable, "the process that did the work died, with {}", child.End());
}

Status CheckLimits(const project::SqlLimits& limits, std::string_view setting, Micros elapsed,
                   int64_t bytes) {
  if (elapsed <= limits.time && bytes <= limits.bytes) return {};
  const bool slow = elapsed > limits.time;
  return Fail(
      ErrorKind::kTooLarge,
      "stopped at the {0} limit of {1}; ask for less, or raise `serve: {{{2}: {{{0}}}}}` in "
      "the project file",
      slow ? "time" : "memory",
      slow ? FormatDuration(limits.time) : Format("{}MB", limits.bytes >> 20), setting);
}

Frame WithStatus(Frame frame, const Status& status) {
  if (status) {
    frame.resize(frame.size() + kStatusWords);
    return frame;
  }
  const auto& [kind, message, wait, remedy] = status.error();
  frame.insert(frame.end(),
               {std::to_string(std::to_underlying(kind)), Redact(WithCommand(message, remedy, "")),
                wait ? std::to_string(*wait) : ""});
  return frame;
}

Status StatusEnding(const Frame& frame) {
  const auto words = std::span(frame).last(kStatusWords);
  const auto kind = ParseInteger(words[0]);
  if (!kind) return {};
  return std::unexpected(Error{static_cast<ErrorKind>(*kind), words[1], ParseInteger(words[2])});
}

bool Parent::Tell(const Frame& frame) {
  const std::scoped_lock lock(mutex_);
  return SendFrame(STDIN_FILENO, frame);
}

Status DoTask(const TaskHandler& handler) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "spile");
  Parent parent;
  const auto files = ReceiveFrame(STDIN_FILENO);
  const auto order = ReceiveFrame(STDIN_FILENO);
  // The empty frame shows that the server did not die before its death would have been signalled.
  if (!files || !order || !parent.Tell({})) {
    return Fail(ErrorKind::kUsage, "--task is for the processes that `spile serve` starts");
  }
  project::Texts texts;
  for (size_t at = 2; at + 1 < files->size(); at += 2) texts[(*files)[at]] = (*files)[at + 1];
  const Status done =
      project::Project::Load((*files)[0], (*files)[1], texts).and_then([&](project::Project read) {
        Workspace workspace(std::move(read));
        return handler(workspace, *order, parent);
      });
  parent.Tell(WithStatus({"end"}, done));
  return {};
}

}  // namespace spile::app
