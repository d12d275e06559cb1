#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

/// How a file separates its cells.
struct Dialect {
  std::string encoding = "utf-8";
  std::string delimiter;   ///< Empty if it is not known.
  bool backslash = false;  ///< Escapes a quote, which is otherwise doubled.
  bool list = false;       ///< As SAP GUI saves one: bars around the cells, and no quotes.
};

struct Cell {
  std::string text;
  bool quoted = false;
};

struct Record {
  int64_t line = 0;  ///< Where it begins, from 1.
  std::string text;  ///< As it is written.
  std::vector<Cell> cells;

  /// The cells, each without the blanks around it.
  Names Values() const;

  /// How many cells there are up to the last that is not blank.
  size_t FilledWidth() const;

  /// Whether it is a line of dashes.
  bool IsRule() const;

  /// "line 4 (TEXT)".
  std::string Place() const;
};

/// Removes white space of any kind, and the invisible marks that editors leave, from both ends.
std::string_view TrimBlanks(std::string_view text);

/// The dialects that agree with `given` and with the file's first lines.
Result<std::vector<Dialect>> DialectsOf(const std::string& path, const Dialect& given);

/// Yields a file's records, whatever their number of cells, and skips blank ones.
/// Errors begin with the line at fault.
class RecordReader {
 public:
  static Result<RecordReader> Open(const std::string& path, const Dialect& dialect);

  /// Nothing at the end.
  Result<std::optional<Record>> Next();

 private:
  RecordReader(TextFile file, Dialect dialect)
      : file_(std::move(file)), dialect_(std::move(dialect)) {}

  /// Parses the next record, and leaves it unread.
  Result<Record> Peek(const std::string& delimiter);

  TextFile file_;
  Dialect dialect_;
  size_t last_size_ = 0;  ///< Of a record, as a guess at the next.
};

/// The error for a record whose cells do not match those of `header`.
std::unexpected<Error> Ragged(const Record& record, const Record& header);

}  // namespace spile::csv
