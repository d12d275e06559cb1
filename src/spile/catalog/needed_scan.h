#pragma once

#include "spile/destination/destination.h"
#include "spile/sql/scan_pushdown.h"

namespace spile {

/// The columns and rows of one table that a query needs.
Scan NeededScan(const sql::ScanPushdown& pushdown, const TableName& name,
                const arrow::Schema& schema);

}  // namespace spile
