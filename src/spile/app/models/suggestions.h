#pragma once

#include <string_view>
#include <vector>

#include "spile/app/models/models.h"
#include "spile/model/session.h"

namespace spile::app {

/// `SuggestFields`, for a table of the session's model.
Result<std::vector<FieldSuggestion>> SuggestFromSources(const Workspace& workspace,
                                                        model::Session& session,
                                                        const model::TableSpec& table,
                                                        std::string_view column,
                                                        const Context& context);

}  // namespace spile::app
