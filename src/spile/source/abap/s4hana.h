#pragma once

#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Fails if `object`, opened as `name`, is a table of ECC that S/4HANA does not fill, or one whose
/// compatibility view the reader took for a CDS entity. The dictionary tells neither.
Status CheckAgainstS4hana(const std::string& name, SourceObject& object, Reader& reader,
                          const Context& context);

}  // namespace spile::abap
