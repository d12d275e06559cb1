#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "spile/limits/file_lock.h"
#include "spile/source/abap/addon/addon_reader.h"
#include "spile/storage/remote_storage.h"
#include "spile/storage/store.h"

namespace spile::abap {

/// Has the add-on upload its replies to an object store, and collects them there. From any thread.
///
/// A file's name tells the project and a slot, whose lock its process holds. So the files of a
/// killed run are known at once, and removed by the next.
class Push {
 public:
  /// `staging` must be in an object store. Contacts nothing.
  static Result<std::shared_ptr<Push>> Make(AddonTransport transport, const Store& staging,
                                            const std::string& state_folder);

  Push(AddonTransport transport, std::shared_ptr<Storage> staging, const std::string& state_folder);
  ~Push();

  /// Clears the staging of what others left, and proves that a reply gets through. Once is enough.
  Status Prepare(const Context& context);

  /// An `AddonTransport`. The reply has left the staging when this returns.
  Result<std::string> Ask(const std::string& request, const Context& context);

  std::string Place() const { return staging_->Locate(""); }

 private:
  Status TakeSlot();
  Status ClearAbandoned();
  Result<std::string> Relay(const std::string& request, const Context& context);
  Result<std::string> Collect(const std::string& name, const std::string& request,
                              const Context& context);

  const AddonTransport transport_;
  const std::shared_ptr<Storage> staging_;
  const std::string lock_folder_;
  const std::string project_;

  std::mutex mutex_;  ///< Guards the preparation.
  std::optional<FileLock> lock_;
  std::string slot_;
  bool prepared_ = false;
};

}  // namespace spile::abap
