#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "spile/core/error.h"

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

}  // namespace spile::ariba
