#pragma once

#include <functional>
#include <memory>
#include <string>

#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Carries a request to the add-on and brings back its reply. A timeout is `kTooLarge`.
using AddonTransport =
    std::function<Result<std::string>(const std::string& request, const Context& context)>;

/// Reads through spile's add-on. Pages of rows come through `pages`, and all else through
/// `transport`. A damaged reply is asked for again up to `retries` times.
std::shared_ptr<Reader> MakeAddonReader(AddonTransport transport, AddonTransport pages,
                                        int retries);

}  // namespace spile::abap
