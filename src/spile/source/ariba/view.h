#pragma once

#include <memory>
#include <optional>

#include "spile/source/ariba/api.h"
#include "spile/source/ariba/layout.h"

namespace spile::ariba {

/// An open view template.
struct View {
  std::shared_ptr<Api> api;
  Description description;
  Layout layout;
  std::optional<TimeFilter> time;  ///< Without it, every read is of all records.
  std::optional<Micros> from;
  std::optional<Micros> to;

  /// Without a window, it selects all of the template's records.
  Selection Select(const std::optional<Window>& window) const {
    return {description.name, window ? time->Values(*window) : http::Fields()};
  }

  /// The realm's time, in whole seconds.
  Micros Clock() const { return WholeSeconds(api->client().ServerTime().value_or(Now())); }
};

/// Describes a template, in three metadata calls and one for each dimension that it has lists of.
Result<View> OpenView(std::shared_ptr<Api> api, const ObjectSettings& settings,
                      const Context& context);

/// Plans a view's reads as windows of time, and reads them: by jobs, or synchronously for lookups.
std::shared_ptr<SourceObject> MakeViewObject(View view);

}  // namespace spile::ariba
