#include <ranges>

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/arrow_result.h"
#include "spile/core/cell.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/proofs.h"
#include "spile/source/odata/row_cap.h"

namespace spile::odata {
namespace {

/// The text with the number at its end raised by one, if it has one with room for that.
std::optional<std::string> Successor(std::string text) {
  for (char& digit : text | std::views::reverse) {
    if (!IsDigit(digit)) break;
    if (digit++ != '9') return text;
    digit = '0';
  }
  return std::nullopt;
}

/// Conditions on `column` that a row beyond `known` might match. Key ranges were tried before.
std::vector<Condition> Searches(const arrow::RecordBatch& known, const std::string& column,
                                bool is_key) {
  const auto cells = known.GetColumnByName(column);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < cells->length(); ++row) {
    if (!CellText(*cells, row).value_or("").empty()) rows.push_back(row);
  }
  if (rows.empty()) return {};
  const auto [least, greatest] = std::ranges::minmax(
      rows, [&](int64_t a, int64_t b) { return CompareCells(*cells, a, *cells, b) < 0; });
  const auto test = [&](Condition::Op op, int64_t row) {
    return Condition{op, column, *CellText(*cells, row)};
  };
  Condition same = test(Condition::Op::kEqual, is_key ? greatest : rows.back());
  std::vector<Condition> searches;
  if (CompareCells(*cells, least, *cells, greatest) != 0) searches.push_back(same);
  if (!is_key) {
    const bool falls = CompareCells(*cells, rows.front(), *cells, rows.back()) > 0;
    searches.push_back(falls ? test(Condition::Op::kLess, least)
                             : test(Condition::Op::kGreater, greatest));
    return searches;
  }
  if (cells->type_id() == arrow::Type::STRING || arrow::is_integer(cells->type_id())) {
    const bool text = cells->type_id() == arrow::Type::STRING;
    if (const auto next = Successor(text ? same.value : "0" + same.value)) {
      same.value = text || next->front() != '0' ? *next : next->substr(1);
      searches.push_back(same);
    }
  }
  return searches;
}

/// Whether a programmer might have written this number after `UP TO`.
bool IsTypicalCap(int64_t rows) {
  const std::string digits = std::to_string(rows);
  return rows >= 50 && rows <= 100'000 &&
         (digits.find_first_not_of('9') == std::string::npos ||
          (rows % 50 == 0 && digits.find_last_not_of('0') < 2));
}

/// The columns by which rows beyond a cap are most likely to be found.
Names SearchColumns(const BoundResource& bound) {
  constexpr size_t kMaxColumns = 8;
  Names columns;
  for (const Property& property : bound.probed.properties) {
    if (CanBound(property) && !property.converted) columns.push_back(property.column.name);
  }
  std::ranges::stable_partition(columns, [&](const std::string& name) {
    return bound.resource.Find(name)->column.filterable || Contains(bound.key, name);
  });
  columns.resize(std::min(columns.size(), kMaxColumns));
  return columns;
}

/// Sets `all` to the rows of `scan`, and returns them. Null unless there are exactly `rows`.
Result<Batch> ReadKnown(const Scan& scan, int64_t rows, RowSet& all) {
  arrow::RecordBatchVector pages;
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    pages.push_back(page.rows);
    return true;
  };
  SPILE_ASSIGN(all, ReadRowSet(scan, rows, collect));
  if (std::ssize(all) != rows) return Batch();
  return FromArrow(arrow::ConcatenateRecordBatches(pages));
}

/// Whether the sample's scan, which gave `known` and `all`, hides a row that matches `search`.
/// `first` holds the service's first rows for `search`.
Result<bool> HidesMatch(const Sample& sample, const Condition& search, const Batch& first,
                        const Batch& known, const RowSet& all) {
  const Scan& scan = sample.scan();
  RowSet found(std::from_range, HashRows(*first, scan.layout.key));
  if (first->num_rows() > 0 && first->num_rows() == sample.size()) {
    SPILE_ASSIGN(const int64_t count, CountRows(scan.Where(search)));
    if (count <= std::ranges::count(Evaluate(search, *known), true)) return false;
    bool exact = true;
    const PageSink check = [&](const Page& page) { return exact = AllMatch(search, *page.rows); };
    SPILE_ASSIGN(found, ReadRowSet(scan.Where(search), INT64_MAX, check));
    if (!exact) return false;
  }
  return HidesAny(scan, all, ToFilter(search, scan.resource()).text, std::move(found));
}

/// Tries a few filters on a scan of `rows` rows. Gives a column whose filter finds a further row.
Result<std::optional<std::string>> FindHiddenRows(const Scan& scan, int64_t rows) {
  // Each failure may be a dump in SAP, so the first ends the search.
  constexpr const char* kSearches = "searches for a cap";
  const Names columns = SearchColumns(*scan.bound);
  if (columns.empty() || scan.verdicts().Find(kSearches) == Verdict::kWrong) return std::nullopt;
  SPILE_ASSIGN(const auto sample, Sample::Take(scan.Probe(columns), Sample::kFewRows));
  if (!sample) return std::nullopt;
  int searches_left = rows > Sample::kManyRows ? 6 : 12;
  const auto ask = [&](const Condition& search) -> Result<Batch> {
    if (searches_left-- == 0) return Batch();
    SPILE_ASSIGN(Batch first, sample->Ask(scan.Where(search).filter));
    if (first) return first;
    SPILE_ASSIGN(const Verdict verdict, sample->ConfirmFault());
    scan.verdicts().Set(kSearches, verdict);
    return first;
  };
  RowSet all;
  Batch known;
  for (const std::string& column : columns) {
    const bool is_key = Contains(scan.layout.key, column);
    // Many rows are only worth reading for a column whose filters the service does not ignore.
    if (!known && rows > Sample::kManyRows) {
      const auto searches = Searches(sample->rows(), column, is_key);
      if (searches.empty()) continue;
      SPILE_ASSIGN(const Batch first, ask(searches.front()));
      if (!first) return std::nullopt;
      if (!AllMatch(searches.front(), *first)) continue;
    }
    if (!known) {
      SPILE_ASSIGN(known, ReadKnown(sample->scan(), rows, all));
      if (!known) return std::nullopt;
    }
    for (const Condition& search : Searches(*known, column, is_key)) {
      if (!ToFilter(search, scan.bound->probed).whole) continue;
      SPILE_ASSIGN(const Batch first, ask(search));
      if (!first) return std::nullopt;
      if (!AllMatch(search, *first)) break;
      SPILE_ASSIGN(const bool hides, HidesMatch(*sample, search, first, known, all));
      if (hides) return column;
    }
  }
  return std::nullopt;
}

}  // namespace

Status RowCap::CheckRoundTotal(const Scan& scan, int64_t rows) {
  const std::scoped_lock lock(mutex_);
  if (scan.resource().IsTrusted() || !IsTypicalCap(rows)) return {};
  if (searched_.contains({scan.filter, rows})) return {};
  SPILE_ASSIGN(const auto column, FindHiddenRows(scan, rows));
  if (column) return Unreachable(rows, Format(", as a filter on {} shows", *column));
  searched_.emplace(scan.filter, rows);
  scan.context->progress->Note(
      Format("the service has exactly {} rows, and runs no filter that would show whether it stops "
             "there, as with UP TO {} ROWS in its code; compare that number with SAP",
             FormatCount(rows), rows));
  return {};
}

}  // namespace spile::odata
