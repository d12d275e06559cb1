#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "spile/source/odata/scan.h"

namespace spile::odata {

/// How far a chain of next links has been followed, and which rows came before its last page.
struct LinkTrail {
  std::string link;  ///< To the next page; empty at the start and at the end.
  int64_t rows = 0;
  uint64_t digest = 0;  ///< Of those rows' keys in order, or of whole rows where there is no key.

  /// The start, unless `checkpoint` is one of a trail.
  static LinkTrail From(const nlohmann::json& checkpoint);

  /// Empty at the end. It holds the `StoredLink` of a read that began with `first`.
  std::string Checkpoint(std::string_view first) const;

  void Pass(const Reply& page, const Layout& layout);
};

/// Answers whether a chain that began with `asked` passed over no row. Call it before handing on
/// the last page, so that a read that is interrupted here can resume.
///
/// Its links may be mere offsets, and then deleting a row that was read moves an unread one behind
/// the reader. An insert hides that from the count. So the keys alone are read again: if the
/// trail's are all still in their places, none was deleted.
///
/// Unless the rows are `counted`, it also fails if a key that comes twice belongs to two rows.
Result<bool> AuditLinks(const Scan& scan, const Options& asked, const LinkTrail& trail,
                        bool counted, const Context& context);

}  // namespace spile::odata
