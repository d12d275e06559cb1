#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/column.h"

namespace spile::app {

enum class Layout { kTable, kCsv, kJson };

struct RowStyle {
  Layout layout = Layout::kTable;
  bool terminal = false;         ///< CSV then escapes control characters, as the others always do.
  bool escape_formulas = false;  ///< CSV puts `'` before text that a spreadsheet would run.
  std::string null_text;         ///< Stands for null in a table.
};

struct Heading {
  enum class Kind {
    kText,
    kBoolean,
    kNumber,
    kDecimal,  ///< A string in JSON, since most parsers would round a number.
  };

  std::string name;
  Kind kind = Kind::kText;
};

using Cells = std::vector<std::optional<std::string>>;

/// Lays out rows in flat memory. A table takes its column widths from the first 1,000.
class RowWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  RowWriter(std::vector<Heading> headings, RowStyle style, Sink sink);

  void Write(Cells cells);
  void Write(const arrow::RecordBatch& batch);
  void Finish();

 private:
  void WriteCsv(const Cells& cells, bool header);
  void WriteJson(const Cells& cells);
  void WriteHeld();
  void WriteTableLine(const Names& texts);

  std::vector<Heading> headings_;
  RowStyle style_;
  Sink sink_;
  bool first_ = true;
  Names json_keys_;
  std::vector<Names> held_;  ///< Lines of a table whose widths are not yet settled.
  std::vector<size_t> widths_;
};

std::vector<Heading> HeadingsOf(const arrow::Schema& schema);

}  // namespace spile::app
