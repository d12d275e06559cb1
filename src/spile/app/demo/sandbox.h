#pragma once

#include <memory>
#include <string>

#include "spile/core/context.h"

namespace spile::app {

/// A running `spile-sandbox`, which ends with this object or this process.
class Sandbox {
 public:
  /// Starts the program that lies beside this one, and waits until it is ready.
  static Result<std::unique_ptr<Sandbox>> Start();

  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  const std::string& program() const { return program_; }
  const std::string& url() const { return url_; }

  /// Inserts, updates and deletes so many orders. Leases go into `state_folder`.
  Status ChangeOrders(int inserts, int updates, int deletes, const std::string& state_folder,
                      const Context& context) const;

  /// Lifts Ariba's limits per second, minute and hour.
  Status HurryAriba(const std::string& state_folder, const Context& context) const;

 private:
  Sandbox() = default;

  Status Control(const std::string& path, std::string body, const std::string& state_folder,
                 const Context& context) const;

  std::string program_;
  std::string url_;
  int channel_ = -1;  ///< Its stdin and stdout.
  int process_ = 0;
};

}  // namespace spile::app
