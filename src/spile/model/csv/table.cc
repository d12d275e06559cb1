#include "spile/model/csv/table.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/column_builder.h"

namespace spile::csv {
namespace {

constexpr size_t kBatchBytes = 8 << 20;

const Names kTotalWords = {"total",  "totals", "grand total",    "subtotal",      "sum",
                           "summe",  "gesamt", "gesamtsumme",    "zwischensumme", "ergebnis",
                           "result", "合計",   "gesamtergebnis", "overall result"};

/// What stays the same in the title of each page.
std::string WithoutNumbers(const Record& title) {
  std::string text(TrimBlanks(title.text));
  std::erase_if(text, [](char c) { return IsDigit(c) || c == ' '; });
  return text;
}

Names Filled(Names words) {
  std::erase(words, "");
  return words;
}

class RowReader {
 public:
  RowReader(const Layout& layout, const TableSettings& settings,
            const std::function<Status(const Batch&)>& sink)
      : layout_(layout), settings_(settings), sink_(sink), headings_(layout.header.Values()) {
    arrow::FieldVector fields;
    for (const std::string& name : ColumnNames(layout)) {
      fields.push_back(arrow::field(name, arrow::utf8()));
      columns_.emplace_back(arrow::utf8());
    }
    schema_ = arrow::schema(std::move(fields));
    first_ = std::ranges::find_if_not(headings_, &std::string::empty) - headings_.begin();
    for (const std::string& heading : Filled(headings_)) lower_headings_.insert(Lower(heading));
  }

  Status Read(RecordReader& records) {
    std::optional<Record> held;  // Until it is known whether it is the last.
    while (true) {
      SPILE_ASSIGN(std::optional<Record> record, records.Next());
      if (record) {
        SPILE_ASSIGN(const bool is_row, IsRow(*record, /*first=*/!held));
        if (!is_row) continue;
      }
      if (held) SPILE_TRY(Add(*held, /*last=*/!record));
      if (!record) return Flush();
      held = std::move(record);
    }
  }

 private:
  Result<bool> IsRow(const Record& record, bool first) const {
    if (record.line <= layout_.header.line || record.FilledWidth() == 0) return false;
    if (layout_.ruled && record.IsRule()) return false;
    const bool fits =
        record.cells.size() == layout_.width && record.FilledWidth() <= columns_.size();
    const auto repeats = [&](const Record& title) {
      if (title.text == record.text) return true;
      return !fits && !WithoutNumbers(title).empty() &&
             WithoutNumbers(title) == WithoutNumbers(record);
    };
    if (std::ranges::any_of(layout_.titles, repeats)) return false;
    if (HoldsOnlyHeadings(record)) {
      const bool alone = lower_headings_.size() == 1;
      if (!alone && Filled(record.Values()) == Filled(headings_)) return false;
      if (!alone || record.text == layout_.header.text) {
        return Fail(ErrorKind::kUsage,
                    "{} looks like the header again; remove it, or split the file there{}",
                    record.Place(), alone ? ", or put it in quotes if it is a value" : "");
      }
    }
    if (fits) return true;
    auto ragged = Ragged(record, layout_.header);
    if (first) ragged.error().message += ". If that header is a title, set `header_line`";
    return ragged;
  }

  bool HoldsOnlyHeadings(const Record& record) const {
    const auto heading = [&](const Cell& cell) {
      const std::string_view word = TrimBlanks(cell.text);
      return word.empty() || lower_headings_.contains(Lower(word));
    };
    return std::ranges::all_of(record.cells, heading) &&
           Filled(record.Values()).size() == Filled(headings_).size();
  }

  /// A total has a number and a label such as "Total". A last row without a label is also one if it
  /// lacks the first value, which every other row had, and one more.
  bool IsTotal(const Record& row, bool last) const {
    const auto labelled = std::ranges::find_if(
        row.cells, [](const Cell& cell) { return !TrimBlanks(cell.text).empty(); });
    std::string label = Lower(TrimBlanks(labelled->text));
    if (label.ends_with(':')) label.pop_back();
    const bool starred = layout_.dialect.list && label.starts_with('*') &&
                         (label.find_first_not_of('*') == std::string::npos || label[1] == ' ');
    const auto has_digit = [](const Cell& cell) { return std::ranges::any_of(cell.text, IsDigit); };
    if (starred || Contains(kTotalWords, label)) {
      return std::any_of(labelled + 1, row.cells.end(), has_digit);
    }
    return last && rows_ > 1 && first_always_filled_ && LacksFirst(row) &&
           Filled(row.Values()).size() + 1 < lower_headings_.size() &&
           std::ranges::any_of(row.cells, has_digit);
  }

  bool LacksFirst(const Record& row) const { return TrimBlanks(row.cells[first_].text).empty(); }

  Status Add(const Record& row, bool last) {
    using enum TableSettings::Totals;
    if (settings_.totals != kKeep && IsTotal(row, last)) {
      if (settings_.totals == kSkip) return {};
      return Fail(ErrorKind::kUsage,
                  "{} looks like a total of other rows; give the input `total_rows: skip`, or "
                  "`keep` if it is a row like any other",
                  row.Place());
    }
    ++rows_;
    first_always_filled_ = first_always_filled_ && !LacksFirst(row);
    for (size_t i = 0; i < columns_.size(); ++i) {
      i < row.cells.size() ? Append(row.cells[i], columns_[i]) : columns_[i].AppendNull();
    }
    bytes_ += row.text.size();
    return bytes_ < kBatchBytes ? Status() : Flush();
  }

  void Append(const Cell& cell, ColumnBuilder& column) const {
    const std::string_view text =
        layout_.padded && !cell.quoted ? TrimBlanks(cell.text) : std::string_view(cell.text);
    !cell.quoted&& text == settings_.null_value ? column.AppendNull() : column.AppendBytes(text);
  }

  Status Flush() {
    const int64_t rows = columns_.front().length();
    arrow::ArrayVector arrays;
    for (ColumnBuilder& column : columns_) {
      SPILE_ASSIGN(arrays.emplace_back(), column.Finish());
    }
    bytes_ = 0;
    return sink_(arrow::RecordBatch::Make(schema_, rows, std::move(arrays)));
  }

  const Layout& layout_;
  const TableSettings& settings_;
  const std::function<Status(const Batch&)>& sink_;
  Names headings_;
  std::set<std::string> lower_headings_;
  size_t first_ = 0;  ///< The first column that has a heading.
  Schema schema_;
  std::vector<ColumnBuilder> columns_;
  int64_t rows_ = 0;
  size_t bytes_ = 0;
  bool first_always_filled_ = true;
};

}  // namespace

Names ColumnNames(const Layout& layout) {
  Names names;
  std::set<std::string> taken;
  for (const std::string& heading : layout.header.Values()) {
    const std::string wanted = heading.empty() ? Format("column{}", names.size()) : heading;
    std::string& name = names.emplace_back(wanted);
    for (int n = 1; !taken.insert(Lower(name)).second; ++n) name = Format("{}_{}", wanted, n);
  }
  return names;
}

Status ReadRows(const std::string& path, const Layout& layout, const TableSettings& settings,
                const std::function<Status(const Batch&)>& sink) {
  if (layout.header.FilledWidth() == 0 || layout.header.text.contains('\0')) {
    return Fail(ErrorKind::kUsage, "{} is not a header; if the file is text, give its `encoding`",
                layout.header.Place());
  }
  SPILE_ASSIGN(RecordReader records, RecordReader::Open(path, layout.dialect));
  return RowReader(layout, settings, sink).Read(records);
}

}  // namespace spile::csv
