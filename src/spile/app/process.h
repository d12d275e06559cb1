#pragma once

#include <memory>
#include <string>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::app {

/// A child process whose stdin is a socket. It is killed with this object. It has a process group
/// of its own, so Ctrl-C reaches only its parent.
class Process {
 public:
  /// `arguments` begin with the program's name. `with_stdout` sends its stdout to the socket too.
  static Result<std::unique_ptr<Process>> Start(const std::string& program, Names arguments,
                                                bool with_stdout);

  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const { return id_; }
  int socket() const { return socket_; }

  /// Kills the process if it is alive, and says how it ended.
  std::string End();

 private:
  int id_ = 0;
  int socket_ = -1;
};

}  // namespace spile::app
