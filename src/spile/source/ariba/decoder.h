#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/ariba/layout.h"

namespace spile::ariba {

struct Records {
  Batch rows;                     ///< The columns asked for, then `_rescued`.
  std::vector<uint64_t> digests;  ///< Of each record's text.
  Names unknown;                  ///< Some of the fields that the schema lacks.
};

// Records go straight into Arrow's buffers. What does not fit its field's type, and any field that
// the schema lacks, keeps its text in `_rescued` under its place in the record; the cell is null,
// or rounded if it only has too many decimals. If it is part of the key, decoding fails with
// `kData`.

/// A job's zipped file.
struct JobFile {
  std::string_view archive;
  int64_t most = 0;     ///< With more records than this, it is `kMalformed`.
  int64_t skipped = 0;  ///< So many at its start are not wanted.
};

using RecordSink = std::function<Status(const Records&)>;

/// Gives a large file to `sink` in batches, once its checksum is proven, and returns the last one.
Result<Records> DecodeArchive(const JobFile& file, const Layout& layout, const Names& columns,
                              const RecordSink& sink, const Context& context);

/// Decodes the reply to a synchronous call.
Result<Records> DecodePage(const std::string& body, const Layout& layout, const Names& columns);

}  // namespace spile::ariba
