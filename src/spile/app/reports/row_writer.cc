#include "spile/app/reports/row_writer.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/app/json.h"
#include "spile/core/cell.h"
#include "spile/core/csv.h"
#include "spile/core/text.h"

namespace spile::app {
namespace {

constexpr size_t kRowsForWidths = 1000;

/// One long value should not push every other line's columns off the screen.
constexpr size_t kMaxPadding = 80;

/// The columns that text takes on a terminal, as `std::format` reckons them when it pads.
size_t Width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return text.size();
  const size_t room = std::min(text.size(), kMaxPadding);
  return room - (Format("{:<{}}", text, room).size() - text.size());
}

/// Most cells need no escapes, and skipping `Dump` for them is several times faster.
std::string JsonString(const std::string& text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, plain) ? '"' + text + '"' : Dump(text);
}

}  // namespace

RowWriter::RowWriter(std::vector<Heading> headings, RowStyle style, Sink sink)
    : headings_(std::move(headings)), style_(std::move(style)), sink_(std::move(sink)) {
  Cells names;
  for (const Heading& heading : headings_) {
    names.emplace_back(heading.name);
    // A query may repeat a name, but a JSON object would lose one of the values.
    std::string key = JsonString(heading.name);
    for (int suffix = 1; Contains(json_keys_, key); ++suffix) {
      key = JsonString(Format("{}_{}", heading.name, suffix));
    }
    json_keys_.push_back(std::move(key));
  }
  if (style_.layout == Layout::kCsv) WriteCsv(names, /*header=*/true);
  if (style_.layout == Layout::kTable) Write(std::move(names));
}

void RowWriter::Write(Cells cells) {
  if (style_.layout == Layout::kCsv) return WriteCsv(cells, /*header=*/false);
  if (style_.layout == Layout::kJson) return WriteJson(cells);
  Names& texts = held_.emplace_back();
  for (auto& cell : cells) {
    texts.push_back(EscapeControls(std::move(cell).value_or(style_.null_text)));
  }
  if (!first_ || held_.size() > kRowsForWidths) WriteHeld();
}

void RowWriter::Write(const arrow::RecordBatch& batch) {
  const auto& columns = batch.columns();
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    Cells cells;
    cells.reserve(columns.size());
    for (const auto& column : columns) cells.push_back(CellText(*column, row));
    Write(std::move(cells));
  }
}

void RowWriter::Finish() {
  if (style_.layout == Layout::kJson) sink_(first_ ? "[]\n" : "\n]\n");
  if (style_.layout == Layout::kTable) WriteHeld();
}

void RowWriter::WriteCsv(const Cells& cells, bool header) {
  std::string line;
  for (size_t index = 0; index < cells.size(); ++index) {
    if (index > 0) line += ',';
    const auto& cell = cells[index];
    AppendCsvCell(style_.terminal ? cell.transform(EscapeControls) : cell,
                  header || headings_[index].kind == Heading::Kind::kText,
                  {.escape_formulas = style_.escape_formulas}, line);
  }
  sink_(line += '\n');
}

void RowWriter::WriteJson(const Cells& cells) {
  std::string line = std::exchange(first_, false) ? "[\n  {" : ",\n  {";
  for (size_t index = 0; index < cells.size(); ++index) {
    const auto& cell = cells[index];
    const Heading::Kind kind = headings_[index].kind;
    // JSON has no number for `inf` and `nan`.
    const bool bare =
        cell && (kind == Heading::Kind::kBoolean ||
                 (kind == Heading::Kind::kNumber && !cell->empty() && IsDigit(cell->back())));
    line.append(index > 0 ? ", " : "").append(json_keys_[index]).append(": ");
    line += bare ? *cell : cell.transform(JsonString).value_or("null");
  }
  sink_(line += '}');
}

void RowWriter::WriteHeld() {
  if (std::exchange(first_, false)) {
    Names rule;
    for (size_t index = 0; index < headings_.size(); ++index) {
      size_t width = 0;
      for (const Names& texts : held_) width = std::max(width, Width(texts[index]));
      widths_.push_back(std::min(width, kMaxPadding));
      rule.emplace_back(widths_.back(), '-');
    }
    held_.insert(held_.begin() + 1, std::move(rule));
  }
  for (const Names& texts : held_) WriteTableLine(texts);
  held_.clear();
}

void RowWriter::WriteTableLine(const Names& texts) {
  std::string line;
  size_t gap = 0;
  for (size_t index = 0; index < texts.size(); ++index) {
    const size_t padding = widths_[index] - std::min(widths_[index], Width(texts[index]));
    const Heading::Kind kind = headings_[index].kind;
    const size_t before =
        kind == Heading::Kind::kNumber || kind == Heading::Kind::kDecimal ? padding : 0;
    gap += before;
    if (!texts[index].empty()) line.append(std::exchange(gap, 0), ' ').append(texts[index]);
    gap += padding - before + 2;
  }
  sink_(line += '\n');
}

std::vector<Heading> HeadingsOf(const arrow::Schema& schema) {
  std::vector<Heading> headings;
  for (const auto& field : schema.fields()) {
    const arrow::Type::type id = field->type()->id();
    Heading::Kind kind = id == arrow::Type::BOOL ? Heading::Kind::kBoolean : Heading::Kind::kText;
    if (arrow::is_numeric(id) || IsExactNumber(*field->type())) {
      kind = ScaleOf(*field->type()) > 0 ? Heading::Kind::kDecimal : Heading::Kind::kNumber;
    }
    headings.push_back({field->name(), kind});
  }
  return headings;
}

}  // namespace spile::app
