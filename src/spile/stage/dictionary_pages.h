#pragma once

#include <cstdint>

#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include "spile/stage/dictionary.h"
#include "spile/stage/levels.h"

// Internal to this folder.
namespace spile {

/// Writes a whole column chunk, as a dictionary page and a data page, and closes `pages`. The
/// chunk's bounds come from the dictionary. `levels` go with the dictionary's codes. Returns the
/// bytes before compression. May throw.
int64_t WriteDictionaryPages(const Dictionary& dictionary, const Leaf& levels,
                             parquet::ColumnChunkMetaDataBuilder& chunk,
                             parquet::PageWriter& pages);

}  // namespace spile
