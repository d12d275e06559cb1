#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spile/source/odata/layout.h"

namespace spile::odata {

enum class RowKind {
  kWhole,
  kPartial,    ///< Lacks some members, which are null here.
  kTombstone,  ///< Holds only the key of a deleted row.
};

/// One decoded page.
struct Reply {
  Batch rows;
  std::vector<RowKind> kinds;  ///< One for each row that was sent.
  std::string next;
  std::string delta;
  std::optional<int64_t> count;
  bool tracks_changes = false;  ///< The service said that it applied `odata.track-changes`.
  bool shifted = false;         ///< Some ticks had an offset.
};

/// Decodes a page, accepting it only if it parses to its end. Fails with `kMalformed`, with `kData`
/// for a value that cannot arrive unchanged, or with `kRefused` if the page holds an error. `like`
/// is an earlier page of the layout, or null; it sizes the buffers. `body` may be overwritten.
Result<Reply> DecodeJson(std::string& body, const Layout& layout, const Batch& like);
Result<Reply> DecodeAtom(std::string& body, const Layout& layout, const Batch& like);

/// `DecodeJson` without the short cut of `TakeUniformRows`, for tests to compare it with.
Result<Reply> DecodeJsonPlainly(std::string body, const Layout& layout);

}  // namespace spile::odata
