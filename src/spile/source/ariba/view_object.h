#pragma once

#include <memory>

#include "spile/source/ariba/view.h"

namespace spile::ariba {

/// Plans a view's reads as windows of time, and reads them: by jobs, or synchronously for lookups.
std::shared_ptr<SourceObject> MakeViewObject(View view, Description description,
                                             const ObjectSettings& settings);

}  // namespace spile::ariba
