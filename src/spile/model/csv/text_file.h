#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::csv {

/// The names that `TextFile::Open` takes.
Names Encodings();

/// A file as UTF-8, read from front to back. One named `.gz` or `.zst` is unpacked.
class TextFile {
 public:
  static Result<TextFile> Open(const std::string& path, const std::string& encoding);

  /// The unread text: at least `bytes` of it, unless the file ends. Valid until the next call.
  Result<std::string_view> Peek(size_t bytes);

  /// Passes over text that `Peek` has shown.
  void Skip(size_t bytes);

  /// The line, from 1, in which the unread text begins.
  int64_t line() const { return line_; }

 private:
  TextFile() = default;

  Status DecodeMore();

  std::shared_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  std::shared_ptr<void> converter_;
  std::string encoding_;
  std::string undecoded_;  ///< The start of a character.
  std::string text_;
  size_t read_ = 0;
  int64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace spile::csv
