#pragma once

#include <memory>
#include <utility>

namespace spile {

/// While one lives, a destination that otherwise closes its file after each read may keep it open
/// for this thread. That keeps writers waiting, so it suits only opening many tables in a row.
class ConnectionReuse {
 public:
  ConnectionReuse() : outer_(std::exchange(current_, current_ != nullptr ? current_ : this)) {}
  ConnectionReuse(const ConnectionReuse&) = delete;
  ConnectionReuse& operator=(const ConnectionReuse&) = delete;
  ~ConnectionReuse() { current_ = outer_; }

  /// What `owner` has kept, or null. What another has kept is closed, so that a thread never holds
  /// one file while it waits for a second.
  static std::shared_ptr<void> Take(const void* owner) {
    if (current_ == nullptr) return nullptr;
    std::shared_ptr<void> kept = std::move(current_->kept_);
    return current_->owner_ == owner ? kept : nullptr;
  }

  /// Does nothing unless one lives.
  static void Keep(const void* owner, std::shared_ptr<void> connection) {
    if (current_ == nullptr) return;
    current_->owner_ = owner;
    current_->kept_ = std::move(connection);
  }

 private:
  static inline thread_local ConnectionReuse* current_ = nullptr;

  ConnectionReuse* outer_;
  const void* owner_ = nullptr;
  std::shared_ptr<void> kept_;
};

}  // namespace spile
