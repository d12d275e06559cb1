// Loaded into spile with LD_PRELOAD, this spoils the STORAGE_FAULT_AT-th call that changes a file.
// STORAGE_FAULT says how: "kill" ends the process before it, "fail" fails it, "fill" fails it and
// every later write as a full disk does, and "lose" carries it out but reports a failure.
// "trace", at step 0, spoils none and prints each.

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>
#include <sys/stat.h>

namespace {

std::atomic<long> steps = 0;
thread_local int last_written = -1;

template <typename Function>
auto Step(std::string_view name, const Function& call) -> decltype(call()) {
  static const std::string_view fault = std::getenv("STORAGE_FAULT");
  static const long at = std::strtol(std::getenv("STORAGE_FAULT_AT"), nullptr, 10);
  const long step = ++steps;
  if (fault == "trace")
    std::fprintf(stderr, "storage call %.*s\n", static_cast<int>(name.size()), name.data());
  const bool full = fault == "fill" && step > at && (name == "write" || name == "mkdir");
  if (step != at && !full) return call();
  std::fprintf(stderr, "storage fault in %.*s\n", static_cast<int>(name.size()), name.data());
  if (fault == "kill") std::raise(SIGKILL);
  if (fault == "lose") call();
  errno = fault == "fill" ? ENOSPC : EIO;
  return -1;
}

template <typename Returned, typename... Arguments>
Returned Real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Returned (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <typename... Arguments>
int Spoil(const char* name, Arguments... arguments) {
  last_written = -1;
  return Step(name, [&] { return Real<int>(name, arguments...); });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are libc's names.
extern "C" {

ssize_t write(int descriptor, const void* data, size_t size) {
  const auto call = [&] { return Real<ssize_t>("write", descriptor, data, size); };
  struct stat file{};
  // A run of writes to one file is one step.
  if (descriptor <= 2 || descriptor == last_written || fstat(descriptor, &file) != 0 ||
      !S_ISREG(file.st_mode)) {
    return call();
  }
  last_written = descriptor;
  return Step("write", call);
}

int fsync(int descriptor) { return Spoil("fsync", descriptor); }
int link(const char* from, const char* to) noexcept { return Spoil("link", from, to); }
int rename(const char* from, const char* to) noexcept { return Spoil("rename", from, to); }
int unlink(const char* path) noexcept { return Spoil("unlink", path); }
int mkdir(const char* path, mode_t mode) noexcept { return Spoil("mkdir", path, mode); }
}
// NOLINTEND(readability-identifier-naming)
