#pragma once

#include "sandbox/base/result.h"
#include "sandbox/data/condition.h"
#include "sandbox/system/faults.h"

namespace sandbox::odata {

/// What a service that a customer has coded by hand makes of a filter on `table`.
Result<Condition> AsHandCoded(Condition filter, const Table& table, const HandCoding& faults);

}  // namespace sandbox::odata
