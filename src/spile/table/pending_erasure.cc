#include "spile/table/pending_erasure.h"

#include "spile/storage/storage.h"

namespace spile {
namespace {

std::string MarkPath(const TableName& table) { return Format("erasures/{}.v1", table.ToString()); }

}  // namespace

Status MarkForErasure(const std::string& state_folder, const TableName& table,
                      const TableName& erased) {
  return LocalStorage(state_folder)->Put(MarkPath(table), erased.ToString());
}

Status UnmarkForErasure(const std::string& state_folder, const TableName& table) {
  return LocalStorage(state_folder)->Remove(MarkPath(table));
}

Status CheckNoErasurePending(const std::string& state_folder, const TableName& table,
                             const std::optional<TableName>& allowed) {
  const auto erased = LocalStorage(state_folder)->Read(MarkPath(table));
  if (!erased && erased.error().kind == ErrorKind::kNotFound) return {};
  SPILE_TRY(erased);
  if (allowed && allowed->ToString() == *erased) return {};
  return Fail(ErrorKind::kData,
              "{} may still hold rows that were to be erased; repeat `spile erase {}`",
              table.ToString(), *erased);
}

}  // namespace spile
