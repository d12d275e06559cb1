#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "spile/core/context.h"
#include "spile/core/secret.h"
#include "spile/limits/file_lock.h"

namespace spile {

/// Whether a logon is tried although it was rejected before. Success lifts the block.
enum class Retest {
  kNever,
  kIfChanged,  ///< Only with a secret that has not been rejected.
  kAlways,
};

/// Keeps a wrong password from being sent twice by the threads and processes of a state folder.
/// Untested logons go one at a time. A rejected logon leaves a file that blocks the rest.
/// One guard serves one set of credentials. Thread-safe.
class LogonGuard {
 public:
  /// `account` names the system and user, and holds no secret; `source` is for messages. `retest`
  /// applies until the first `Accept` or `Reject`. Touches no file.
  LogonGuard(std::string_view state_folder, std::string account, const Secret& secret,
             std::string source, Retest retest);

  /// Admits a request, or fails with `kLogonRejected`. Until the logon is proven, or if `alone` is
  /// set, it waits for the account's lock and returns it. Hold the lock until `Accept` or `Reject`.
  Result<std::optional<FileLock>> Enter(bool alone, const Context& context);

  bool proven() const { return proven_; }

  /// The logon worked for the holder of the lock. After a retest, this lifts the block.
  Status Accept();

  /// A session has ended: the logon must be proven anew.
  void Doubt() { proven_ = false; }

  /// Blocks the account, and returns the error to report for `reason`.
  Error Reject(std::string_view reason);

 private:
  /// The content of the file that blocks the account.
  struct Rejections {
    int count = 0;
    bool of_this_secret = false;  ///< Also if that cannot be told.
  };

  Rejections ReadRejections() const;
  Status CheckBlock();
  std::string Advice() const;

  std::string account_;
  std::string digest_;  ///< Of the secret, and far too short to give it away.
  std::string hint_;    ///< Names a likely typing mistake in the secret; often empty.
  std::string source_;
  std::string path_;  ///< Without the extension.
  std::atomic<Retest> retest_;
  std::atomic<bool> proven_ = false;
  std::atomic<bool> unrecorded_rejection_ = false;
};

}  // namespace spile
