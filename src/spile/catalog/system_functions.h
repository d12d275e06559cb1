#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "spile/catalog/catalog.h"
#include "spile/catalog/functions.h"

// Which copies of SAP's tables a function reads in a query. Each system has its own.
namespace spile {

/// The systems whose tables a query names.
struct QueriedSystems {
  Names all;
  Names mixed;  ///< Those whose rows stand in one table with another's.
};

/// Makes a function's body from these copies of its tables.
using BodyMaker = std::function<Result<std::string>(const std::vector<Catalog::Entry>&)>;

/// The body of `JOB.FUNCTION` for each job that copies the function's first table, and under the
/// empty name that of the bare `FUNCTION`. Where a row may be of several systems, a body answers
/// only if they all agree. One that cannot be made fails with the reason when it is called.
std::map<std::string, std::string> BodiesByJob(const SqlFunction& function, const Catalog& catalog,
                                               const QueriedSystems& systems,
                                               const BodyMaker& make);

}  // namespace spile
