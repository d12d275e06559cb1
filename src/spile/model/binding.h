#pragma once

#include <map>
#include <string>

#include "spile/core/error.h"
#include "spile/model/definition.h"

namespace spile::model {

/// By the lower-case name of an SAP table, the source that holds it.
using Bindings = std::map<std::string, std::string>;

/// Points a template's sources at their copies, or at its own earlier tables. If a left join or
/// TCURX is not copied, the columns that need it are left out. If any other source is not, the
/// whole table is. Returns a note on each omission.
Result<Names> BindTemplate(Definition& model, Bindings bindings);

}  // namespace spile::model
