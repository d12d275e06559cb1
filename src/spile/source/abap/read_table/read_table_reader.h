#pragma once

#include <memory>
#include <string>

#include "spile/source/abap/call/caller.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Reads through functions that SAP ships. `function` is empty for RFC_READ_TABLE.
/// `asks_time` is for a transport that does not tell the time itself.
std::shared_ptr<Reader> MakeReadTableReader(std::shared_ptr<Caller> caller,
                                            const std::string& function, int connections,
                                            bool asks_time);

}  // namespace spile::abap
