#include "spile/source/odata/reply.h"

#include "spile/core/cell.h"

namespace spile::odata {

Status DropTombstones(Reply& reply) {
  std::vector<bool> live;
  live.reserve(reply.kinds.size());
  for (const RowKind kind : reply.kinds) live.push_back(kind != RowKind::kTombstone);
  SPILE_ASSIGN(reply.rows, KeepRows(reply.rows, live));
  return {};
}

}  // namespace spile::odata
