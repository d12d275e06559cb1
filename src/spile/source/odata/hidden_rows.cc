#include "spile/source/odata/hidden_rows.h"

#include <algorithm>
#include <ranges>

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/cell_order.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/pager.h"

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

/// Tests of `column` that a row beyond `known` might match. Key ranges were tried before.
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

/// The rows of `scan`; nothing if one of them does not match `test`.
Result<std::optional<RowSet>> RowsMatching(Scan scan, const Condition& test,
                                           const Context& context) {
  scan.by_key = false;
  std::optional<RowSet> rows(std::in_place);
  const PageSink enter = [&](const Page& page) -> Result<bool> {
    rows->insert_range(IdentitiesOf(*page.rows, scan));
    if (std::ranges::contains(Evaluate(test, *page.rows), false)) rows.reset();
    return rows.has_value();
  };
  SPILE_TRY(ReadPages(scan, {.counted = true}, enter, context));
  return rows;
}

/// Enters the rows of `scan` in `all`, and gives them; null unless there are just `rows` of them.
Result<Batch> ReadKnown(Scan scan, int64_t rows, Census& all, const Context& context) {
  scan.by_key = false;
  arrow::RecordBatchVector pages;
  const PageSink enter = [&](const Page& page) -> Result<bool> {
    std::vector<bool> fresh;
    for (const uint64_t row : IdentitiesOf(*page.rows, scan)) {
      fresh.push_back(all.keys.insert(row).second);
    }
    SPILE_ASSIGN(pages.emplace_back(), KeepRows(page.rows, fresh));
    return std::ssize(all.keys) <= rows;
  };
  SPILE_TRY(ReadPages(scan, {.counted = true}, enter, context));
  if (std::ssize(all.keys) != rows) return Batch();
  return FromArrow(arrow::ConcatenateRecordBatches(pages));
}

}  // namespace

bool IsTypicalCap(int64_t rows) {
  const std::string digits = std::to_string(rows);
  return rows >= 50 && rows <= 100'000 &&
         (digits.find_first_not_of('9') == std::string::npos ||
          (rows % 50 == 0 && digits.find_last_not_of('0') < 2));
}

Names SearchColumns(const Resource& resource, const Resource& tried, const Names& key) {
  constexpr size_t kMaxColumns = 8;
  Names columns;
  for (const Property& property : tried.properties) {
    if (CanBound(property) && !property.converted) columns.push_back(property.column.name);
  }
  std::ranges::stable_partition(columns, [&](const std::string& name) {
    return resource.Find(name)->column.filterable || Contains(key, name);
  });
  columns.resize(std::min(columns.size(), kMaxColumns));
  return columns;
}

Result<std::optional<std::string>> FindHiddenRows(const Scan& scan, int64_t rows,
                                                  const Names& columns, const Resource& tried,
                                                  bool c4c, Verdicts& verdicts,
                                                  const Context& context) {
  // Each failure may be a dump in SAP, so the first ends the search.
  constexpr const char* kSearches = "searches for a cap";
  const int most_searches = rows > Sample::kManyRows ? 6 : 12;
  if (columns.empty() || verdicts.Find(kSearches) == Verdict::kWrong) return std::nullopt;
  SPILE_ASSIGN(const auto sample, Sample::Take(scan, Sample::kFewRows, context));
  if (!sample) return std::nullopt;
  const auto ask = [&](const std::string& filter) -> Result<Batch> {
    SPILE_ASSIGN(Batch first, sample->Ask(filter, context));
    if (first) return first;
    SPILE_ASSIGN(const Verdict blamed, sample->Blame(context));
    verdicts.Set(kSearches, blamed);
    return first;
  };
  Census all;
  Batch known;
  int searches = 0;
  for (const std::string& column : columns) {
    const bool is_key = Contains(scan.layout.key, column);
    // Many rows are only worth reading for a column whose filters the service does not ignore.
    if (!known && rows > Sample::kManyRows) {
      const auto tests = Searches(sample->rows(), column, is_key);
      if (tests.empty()) continue;
      if (++searches > most_searches) return std::nullopt;
      SPILE_ASSIGN(const Batch first,
                   ask(AllFilters({scan.filter, ToFilter(tests.front(), tried, c4c).text})));
      if (!first) return std::nullopt;
      if (std::ranges::contains(Evaluate(tests.front(), *first), false)) continue;
    }
    if (!known) {
      SPILE_ASSIGN(known, ReadKnown(sample->scan(), rows, all, context));
      if (!known) return std::nullopt;
    }
    for (const Condition& test : Searches(*known, column, is_key)) {
      const std::string text = ToFilter(test, tried, c4c).text;
      if (text.empty()) continue;
      if (++searches > most_searches) return std::nullopt;
      const Scan narrower = sample->scan().With(AllFilters({scan.filter, text}));
      SPILE_ASSIGN(const Batch first, ask(narrower.filter));
      if (!first) return std::nullopt;
      if (std::ranges::contains(Evaluate(test, *first), false)) break;
      if (first->num_rows() == 0) continue;
      RowSet brought(std::from_range, IdentitiesOf(*first, scan));
      if (first->num_rows() == sample->size()) {
        SPILE_ASSIGN(const int64_t count, Measure(narrower, context));
        if (count <= std::ranges::count(Evaluate(test, *known), true)) continue;
        SPILE_ASSIGN(const auto matching, RowsMatching(narrower, test, context));
        brought = matching.value_or(RowSet());
      }
      SPILE_ASSIGN(const bool hidden, AreHidden(brought, sample->scan(), all, text, context));
      if (hidden) return column;
    }
  }
  return std::nullopt;
}

}  // namespace spile::odata
