#pragma once

#include <memory>
#include <string>

#include "spile/app/workspace.h"

namespace spile::app {

/// Opens an object whose rows are to be shown. It has the masks of every table of the project that
/// copies it, and those in `more`. Fails if `where` tests a masked column.
Result<std::shared_ptr<SourceObject>> OpenToShow(Workspace& workspace, const std::string& source,
                                                 const ObjectSettings& settings,
                                                 const Condition& where, MaskSettings more,
                                                 const Context& context);

}  // namespace spile::app
