#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/ariba/layout.h"

namespace spile::ariba {

inline constexpr size_t kMaxRecordBytes = 128 << 20;
inline constexpr size_t kMaxGapBytes = 1 << 20;  ///< Between two records.

/// So many bytes after a record may be read, as SIMD parsers do.
inline constexpr size_t kRecordPadding = 64;

/// Finds the objects of one JSON array that arrives in pieces, holding only the unfinished one.
/// It follows brackets and strings, and leaves the rest to whoever parses a record.
class RecordSplitter {
 public:
  using Sink = std::function<Status(std::string_view record)>;

  explicit RecordSplitter(Sink sink) : sink_(std::move(sink)) {}

  Status Feed(std::string_view piece);

  /// Fails unless the array has ended.
  Status Finish() const;

 private:
  enum class Expect { kArray, kRecordOrEnd, kRecord, kCommaOrEnd, kNothing };

  Status Between(char c);

  /// Moves on to the end of the record, or else of the text.
  void ScanRecord(size_t size);

  Sink sink_;
  std::string text_;
  size_t at_ = 0;
  Expect expect_ = Expect::kArray;
  size_t gap_ = 0;
  size_t depth_ = 0;
  bool in_string_ = false;
};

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
