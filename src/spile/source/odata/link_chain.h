#pragma once

#include <set>
#include <string>

#include <arrow/record_batch.h>

#include "spile/source/odata/reply.h"

namespace spile::odata {

/// The failure of a link that an earlier run saved. Services answer a stale one with any status, so
/// it counts as a refusal, on which the read starts over.
inline std::unexpected<Error> Forgotten(Error error) {
  if (error.kind == ErrorKind::kUnavailable) error.kind = ErrorKind::kRefused;
  return std::unexpected(std::move(error));
}

/// Watches a chain of next links for the ways in which it might never end.
class LinkChain {
 public:
  /// Fails if `reply`, a page of the chain, leads nowhere new.
  Status Advance(const Reply& reply) {
    constexpr int kMaxIdlePages = 100;
    const bool idle = reply.rows->num_rows() == 0 || (previous_ && previous_->Equals(*reply.rows));
    idle_pages_ = idle ? idle_pages_ + 1 : 0;
    previous_ = reply.rows;
    if (reply.next.empty() || (links_.insert(reply.next).second && idle_pages_ < kMaxIdlePages)) {
      return {};
    }
    return Fail(ErrorKind::kData, "the service's next links go round in a circle");
  }

  /// The latest page; null before the first.
  const Batch& previous() const { return previous_; }

 private:
  std::set<std::string> links_;
  Batch previous_;
  int idle_pages_ = 0;
};

}  // namespace spile::odata
