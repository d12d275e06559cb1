#pragma once

#include <memory>

#include "spile/destination/destination.h"
#include "spile/destination/files/format.h"

namespace spile::files {

/// Holds the hidden Delta tables, beside the jobs' folders.
inline constexpr char kHiddenFolder[] = "_spile";

/// A folder of plain files cannot commit. Its rows are therefore committed to the Delta table
/// `hidden`, and then delivered as files. Every `Write` first finishes an interrupted delivery. A
/// `Write` without new rows only repairs the files.
Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> root, const TableName& name,
                                         FileFormat format, std::unique_ptr<Table> hidden);

}  // namespace spile::files
