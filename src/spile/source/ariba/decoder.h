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

// Records go straight into Arrow's buffers. `_rescued` keeps the text of each value that does not
// fit its type, and of each field that the schema lacks, under its path in the record. The cell is
// null, or rounded if it only has too many decimals. Such a value in the key fails with `kData`.

/// A job's zipped file.
struct JobFile {
  std::string_view archive;
  int64_t max_records = 0;  ///< With more records than this, it is `kMalformed`.
  int64_t skipped = 0;      ///< How many records to skip at its start.
};

using RecordSink = std::function<Status(const Records&)>;

/// Gives a large file to `sink` in batches, after verifying its checksum, and returns the last one.
Result<Records> DecodeArchive(const JobFile& file, const Layout& layout, const Names& columns,
                              const RecordSink& sink, const Context& context);

/// Decodes the reply to a synchronous call.
Result<Records> DecodePage(const std::string& body, const Layout& layout, const Names& columns);

}  // namespace spile::ariba
