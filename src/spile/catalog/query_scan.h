#pragma once

#include "spile/destination/destination.h"
#include "spile/sql/scan_pushdown.h"

namespace spile {

/// What a query with these needs must be given of one table.
Scan ScanFor(const sql::ScanPushdown& pushdown, const TableName& name, const arrow::Schema& schema);

}  // namespace spile
