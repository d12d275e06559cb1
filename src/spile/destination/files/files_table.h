#pragma once

#include <memory>

#include "spile/destination/destination.h"
#include "spile/destination/files/format.h"

namespace spile::files {

/// Holds the ledgers, as a Delta lake, beside the jobs' folders.
inline constexpr char kLedgersFolder[] = "_spile";

/// A folder of plain files cannot commit, so its rows are committed to `ledger`, a Delta table,
/// and then delivered. Every `Write` first finishes a delivery that was cut short; one with nothing
/// new only sees to it that the files are in order.
Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> root, const TableName& name,
                                         FileFormat format, std::unique_ptr<Table> ledger);

}  // namespace spile::files
