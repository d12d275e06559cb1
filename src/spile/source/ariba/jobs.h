#pragma once

#include <optional>
#include <string>

#include "spile/source/ariba/view.h"

namespace spile::ariba {

/// What one chain of jobs reads.
struct Chain {
  std::optional<Window> window;

  /// It reaches the present: a window's end moves with the clock until its first job is submitted,
  /// and a window that has grown to its longest is followed by another.
  bool open_ended = false;
};

/// Reads a chain's records, from `checkpoint` on: submits a job for each page, waits for it, and
/// yields each of its files. An answered submission is made durable at once. With a key, rows may
/// repeat after a job has expired.
///
/// If the window must start over, it yields an empty checkpoint and fails with `kNotFound`.
Status ReadJobs(const View& view, const Chain& chain, const Names& columns,
                const std::string& checkpoint, const PageSink& sink, const Context& context);

}  // namespace spile::ariba
