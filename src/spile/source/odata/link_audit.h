#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "spile/source/odata/scan.h"

namespace spile::odata {

/// How far a chain of next links has been followed, and which rows came before its last page.
struct LinkProgress {
  std::string link;  ///< To the next page; empty at the start and at the end.
  int64_t rows = 0;
  uint64_t digest = 0;  ///< Of those rows' keys in order, or of whole rows where there is no key.

  /// The start, unless `checkpoint` has a link.
  static LinkProgress From(const nlohmann::json& checkpoint);

  /// Empty at the end. It holds the `StoredLink` of a read that began with `first`.
  std::string Checkpoint(std::string_view first) const;

  void Advance(const Reply& page, const Layout& layout);
};

/// Answers whether a chain of links that began with `asked` skipped no row. Call it before passing
/// on the last page, so that a read that is interrupted here can resume.
///
/// Links may be mere offsets. Deleting a row that was read then moves an unread one behind the
/// reader, and an insert hides that from the count. So the keys alone are read again. If they are
/// all still in their places, none was deleted.
///
/// Unless the rows are `counted`, it also fails if a key that comes twice belongs to two rows.
Result<bool> AuditLinks(const Scan& scan, const Options& asked, const LinkProgress& progress,
                        bool counted);

}  // namespace spile::odata
