#include "spile/source/odata/proofs.h"

#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include "spile/core/cell.h"
#include "spile/source/errors.h"
#include "spile/source/odata/filter.h"
#include "spile/source/unset.h"

namespace spile::odata {
namespace {

bool IsCausedByRequest(const Error& error) {
  return Declined(error) || MayBeUnknown(error) || error.kind == ErrorKind::kData;
}

std::string AlwaysSet(const std::string& column) { return column + " is always set"; }

/// Nothing if the service is not seen to sort by `column`.
Result<std::optional<bool>> LeastIsNull(Scan scan, const std::string& column) {
  if (!scan.resource().Find(column)->column.sortable) return std::nullopt;
  scan.order = PathOf(scan.resource(), column);
  SPILE_ASSIGN(const auto sample, Sample::Take(scan, Sample::kFewRows));
  if (!sample || sample->scan().order.empty()) return std::nullopt;
  const auto cells = sample->rows().GetColumnByName(column);
  if (cells->null_count() > 0) return true;
  for (int64_t row = 1; row < cells->length(); ++row) {
    if (CompareCells(*cells, row - 1, *cells, row) > 0) return std::nullopt;
  }
  return false;
}

/// Each failure may be a dump in SAP. Once a plain lower bound fails, no other range is tried.
constexpr const char* kAnyRange = "ranges of keys";
constexpr std::string_view kBetween = "between";

}  // namespace

Result<std::optional<Sample>> Sample::Take(Scan scan, int64_t size) {
  size = std::min(size, std::max(scan.page_size, kFewRows));
  Sample sample(std::move(scan), size);
  auto rows = sample.ReadFirst(sample.scan_.filter, true);
  if (!rows && Declined(rows.error())) {
    sample.scan_.order.clear();
    sample.scan_.selected.clear();
    rows = sample.ReadFirst(sample.scan_.filter, true);
  }
  if (!rows && IsCausedByRequest(rows.error())) return std::nullopt;
  SPILE_ASSIGN(sample.rows_, rows);
  return sample;
}

Result<Batch> Sample::ReadFirst(const std::string& filter, bool shrinkable) const {
  const auto top = scan_.resource().topable ? std::optional(top_) : std::nullopt;
  Batch rows;
  const auto until_any = [&](const Reply& reply) {
    rows = reply.rows->Slice(0, top_);
    return rows->num_rows() == 0;
  };
  SPILE_TRY(scan_.endpoint().Follow(scan_.Target({filter, scan_.order, top}), scan_.layout,
                                    {.shrinkable = shrinkable}, until_any, *scan_.context));
  return rows;
}

std::optional<int64_t> Sample::FirstDifferent(const Names& columns) const {
  const KeyColumns values(*rows_, columns);
  for (int64_t row = 1; row < size(); ++row) {
    if (values.At(row) != values.At(0)) return row;
  }
  return std::nullopt;
}

Result<Batch> Sample::Ask(const std::string& filter) const {
  auto rows = ReadFirst(filter, false);
  // If the whole service is down, `ConfirmFault` finds that out.
  if (!rows && (IsCausedByRequest(rows.error()) || rows.error().kind == ErrorKind::kUnavailable)) {
    return Batch();
  }
  return rows;
}

std::vector<bool> Sample::FoundIn(const arrow::RecordBatch& answer) const {
  const RowSet sent(std::from_range, HashRows(answer));
  std::vector<bool> found;
  for (const uint64_t row : HashRows(*rows_)) found.push_back(sent.contains(row));
  return found;
}

Result<Verdict> Sample::ConfirmFault() const {
  SPILE_ASSIGN(const Batch again, ReadFirst(scan_.filter, false));
  return HashRows(*again) == HashRows(*rows_) ? Verdict::kWrong : Verdict::kUnproven;
}

bool HasAll(const RowSet& rows, const RowSet& some) {
  return std::ranges::all_of(some, [&](uint64_t row) { return rows.contains(row); });
}

Result<RowSet> ReadRowSet(Scan scan, int64_t max_rows, const PageSink& sink) {
  scan.by_key = false;
  RowSet all;
  const PageSink add = [&](Page page) -> Result<bool> {
    std::vector<bool> fresh;
    for (const uint64_t row : HashRows(*page.rows, scan.layout.key)) {
      fresh.push_back(all.insert(row).second);
    }
    if (!sink) return std::ssize(all) <= max_rows;
    SPILE_ASSIGN(page.rows, KeepRows(page.rows, fresh));
    SPILE_ASSIGN(const bool more, sink(std::move(page)));
    return more && std::ssize(all) <= max_rows;
  };
  SPILE_TRY(ReadPages(scan, {.counted = true}, add));
  return all;
}

Result<bool> HidesAny(const Scan& scan, const RowSet& all, const std::string& term, RowSet found) {
  std::erase_if(found, [&](uint64_t row) { return all.contains(row); });
  if (!found.empty() && !scan.filter.empty()) {
    // A service that runs only one side of an AND sends rows from outside the filter. It does not
    // send them once the sides are swapped.
    SPILE_ASSIGN(const RowSet swapped,
                 ReadRowSet(scan.With(AllFilters({term, scan.filter})), std::ssize(all)));
    std::erase_if(found, [&](uint64_t row) { return !swapped.contains(row); });
  }
  if (found.empty()) return false;
  SPILE_ASSIGN(const RowSet again, ReadRowSet(scan, std::ssize(all)));
  return again.size() == all.size() && !HasAll(again, found);
}

Result<int64_t> CountRows(const Scan& scan) {
  SPILE_ASSIGN(const auto count, scan.Count());
  if (count) return *count;
  SPILE_ASSIGN(const RowSet rows, ReadRowSet(scan));
  return std::ssize(rows);
}

Result<const Sample*> ShapeProof::SampleOf(const Condition& condition, int64_t size) {
  const std::pair key(scan_.Where(condition).filter, size);
  if (!samples_.contains(key)) {
    SPILE_ASSIGN(auto sample, Sample::Take(scan_.With(key.first), size));
    samples_.emplace(key, std::move(sample));
  }
  const std::optional<Sample>& sample = samples_.at(key);
  return sample ? &*sample : nullptr;
}

Result<Verdict> ShapeProof::Prove(const Condition& condition, bool thorough) {
  const auto known = scan_.verdicts().Find(ShapeOf(condition));
  if (known && LosesNothing(*known)) return *known;
  SPILE_ASSIGN(const Condition rest, WithoutNeedlessNullTests(condition));
  if (rest.MatchesAll()) return Verdict::kExact;
  return scan_.verdicts().GetOrProve(ShapeOf(rest), [&] { return RunTestCases(rest, thorough); });
}

Result<Verdict> ShapeProof::RunTestCases(const Condition& condition, bool thorough) {
  std::vector<bool> exposed;
  Verdict verdict = Verdict::kExact;
  // Where the first rows are all alike, those that the service finds for the condition may differ.
  for (const auto& [within, size] : {std::pair{Condition{}, Sample::kFewRows},
                                     {Condition{}, Sample::kManyRows},
                                     {condition, Sample::kManyRows}}) {
    SPILE_ASSIGN(const Sample* sample, SampleOf(within, size));
    if (sample == nullptr) continue;
    while (const auto test_case = NextTestCase(condition, sample->rows(), exposed)) {
      SPILE_ASSIGN(const Verdict found, Run(test_case->condition, *sample));
      if (found == Verdict::kWrong) return found;
      if (found == Verdict::kUnproven) break;
      verdict = std::min(verdict, found);
      exposed = test_case->exposes;
    }
    if (!exposed.empty() && !(thorough && std::ranges::contains(exposed, false))) return verdict;
  }
  return Verdict::kUnproven;
}

Result<Verdict> ShapeProof::Run(const Condition& test_case, const Sample& sample) const {
  SPILE_ASSIGN(const Batch answer, sample.Ask(scan_.Where(test_case).filter));
  if (!answer) return sample.ConfirmFault();
  if (!std::ranges::equal(Evaluate(test_case, sample.rows()), sample.FoundIn(*answer),
                          std::less_equal<bool>())) {
    // Rows that a filtered sample leaves out may have displaced the sample's rows.
    const bool displaced =
        sample.scan().filter != scan_.filter && answer->num_rows() >= sample.size();
    return displaced ? Verdict::kUnproven : sample.ConfirmFault();
  }
  return AllMatch(test_case, *answer) ? Verdict::kExact : Verdict::kSuperset;
}

/// Drops tests for unset values where there are none. They can neither lose a row nor be proven.
Result<Condition> ShapeProof::WithoutNeedlessNullTests(Condition condition) {
  if (AsksForUnset(condition)) {
    const std::string& column = condition.column;
    SPILE_ASSIGN(const Verdict set, scan_.verdicts().GetOrProve(
                                        AlwaysSet(column), [&] { return ProveAlwaysSet(column); }));
    return set == Verdict::kExact ? Condition{} : condition;
  }
  if (!condition.IsJunction()) return condition;
  std::vector<Condition> rest;
  for (Condition& operand : condition.operands) {
    SPILE_ASSIGN(Condition kept, WithoutNeedlessNullTests(std::move(operand)));
    if (!kept.MatchesAll()) rest.push_back(std::move(kept));
  }
  return condition.op == Condition::Op::kAnd || rest.empty() ? AllOf(rest) : AnyOf(rest);
}

Result<Verdict> ShapeProof::ProveAlwaysSet(const std::string& column) const {
  // ABAP's initial date is sent as null, but to its database it is just the earliest.
  const arrow::Type::type id = scan_.resource().Find(column)->column.type->id();
  const Condition set =
      id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP
          ? Condition{Condition::Op::kGreaterEqual, column,
                      id == arrow::Type::DATE32 ? "1900-01-01" : "1900-01-01T00:00:00Z"}
          : Condition{Condition::Op::kIsNotNull, column};
  SPILE_ASSIGN(auto before, scan_.Count());
  if (!before) {
    // Without a count, sorting by the column is cheaper than reading all rows.
    SPILE_ASSIGN(const auto lacks, LeastIsNull(scan_, column));
    if (lacks) return *lacks ? Verdict::kUnproven : Verdict::kExact;
    SPILE_ASSIGN(before, CountRows(scan_));
  }
  const auto filled = CountRows(scan_.Where(set));
  // A service that refuses to be asked for nulls is taken to have none.
  if (!filled && Declined(filled.error())) return Verdict::kExact;
  if (!filled) return std::unexpected(filled.error());
  if (*filled >= *before) return Verdict::kExact;
  SPILE_ASSIGN(const int64_t after, CountRows(scan_));
  return *filled >= after ? Verdict::kExact : Verdict::kUnproven;
}

void ShapeProof::NoteNulls(const arrow::RecordBatch& rows, Verdicts& verdicts) {
  for (int column = 0; column < rows.num_columns(); ++column) {
    if (rows.column(column)->null_count() == 0) continue;
    const std::string name = AlwaysSet(rows.column_name(column));
    if (verdicts.Find(name) == Verdict::kExact) verdicts.Set(name, Verdict::kWrong);
  }
}

Result<const Sample*> RangeProof::GetSample(int64_t size) {
  if (!sample_ || size != Sample::kFewRows) {
    SPILE_ASSIGN(sample_, Sample::Take(scan_, size));
  }
  return sample_ && sample_->size() > 0 ? &*sample_ : nullptr;
}

Result<Verdict> RangeProof::GetOrProve(std::string_view shape, const Names& columns,
                                       const Proof& prove) {
  Verdicts& verdicts = scan_.verdicts();
  if (verdicts.Find(kAnyRange) == Verdict::kWrong) return Verdict::kWrong;
  const std::string name =
      Format("{} {}{}", shape, Join(columns, ", "), scan_.filter.empty() ? "" : ", with a filter");
  if (ignores_stored_) verdicts.Set(name, Verdict::kUnproven);
  return verdicts.GetOrProve(name, [&]() -> Result<Verdict> {
    if (verdicts.Find(kAnyRange) == Verdict::kWrong) return Verdict::kWrong;
    SPILE_ASSIGN(const Sample* sample, GetSample());
    if (sample == nullptr || !sample->FirstDifferent(columns)) return Verdict::kUnproven;
    auto verdict = prove(*sample);
    if (verdict || verdict.error().kind != ErrorKind::kRefused) return verdict;
    SPILE_ASSIGN(const Verdict fault, sample->ConfirmFault());
    if (shape != kBetween) verdicts.Set(kAnyRange, fault);
    return fault;
  });
}

/// Which rows of the sample the service finds in `range`. Fails with `kRefused` if it fails.
Result<std::vector<bool>> RangeProof::Find(const Sample& sample, const Names& columns,
                                           const KeyRange& range) {
  // No range holds a null.
  if (!IsComparable(range.after.value_or(Key())) || !IsComparable(range.up_to.value_or(Key()))) {
    return std::vector<bool>(sample.size());
  }
  SPILE_ASSIGN(const Batch answer, sample.Ask(scan_.Filter(range, columns)));
  if (!answer) return Fail(ErrorKind::kRefused, "the service fails at a range of keys");
  return sample.FoundIn(*answer);
}

Result<Verdict> RangeProof::After() {
  const Names& key = scan_.layout.key;
  return GetOrProve("after", key, [&](const Sample& sample) -> Result<Verdict> {
    // Code for a key of several columns may find only the rows that share the bound's first, or
    // only those that do not. So the bound should have both kinds after it.
    const KeyColumns keys(sample.rows(), key);
    const KeyColumns firsts(sample.rows(), {key.front()});
    int64_t bound = 0;
    while (bound + 1 < sample.size() && firsts.At(bound) != firsts.At(bound + 1)) ++bound;
    if (bound + 1 == sample.size()) bound = 0;
    SPILE_ASSIGN(const auto found, Find(sample, key, {.after = keys.At(bound)}));
    bool extra = false;
    bool passed = false;
    for (int64_t row = 0; row < sample.size(); ++row) {
      passed = passed || (row > bound && keys.At(row) != keys.At(bound));
      if (passed && !found[row]) return sample.ConfirmFault();
      extra = extra || (!passed && found[row]);
    }
    return !passed ? Verdict::kUnproven : extra ? Verdict::kSuperset : Verdict::kExact;
  });
}

Result<bool> RangeProof::Filters(const std::string& column) {
  const auto prove = [&](const Sample& sample) -> Result<Verdict> {
    const Key bound = KeyColumns(sample.rows(), {column}).At(*sample.FirstDifferent({column}));
    SPILE_ASSIGN(const auto found, Find(sample, {column}, {.after = bound}));
    return std::ranges::contains(found, false) ? Verdict::kExact : Verdict::kSuperset;
  };
  SPILE_ASSIGN(const Verdict verdict, GetOrProve("heeds a bound on", {column}, prove));
  return verdict == Verdict::kExact;
}

Result<Verdict> RangeProof::Between(const Names& columns) {
  return GetOrProve(kBetween, columns, [&](const Sample& sample) -> Result<Verdict> {
    const KeyColumns values(sample.rows(), columns);
    // Of two values, at least one has the other after it.
    for (const int64_t low : {*sample.FirstDifferent(columns), int64_t{0}}) {
      SPILE_ASSIGN(const auto above, Find(sample, columns, {.after = values.At(low)}));
      if (above[low]) return Verdict::kSuperset;
      std::vector<int64_t> later;
      for (int64_t row = 0; row < sample.size(); ++row) {
        if (above[row]) later.push_back(row);
      }
      if (later.empty()) continue;
      const Key high = values.At(later[later.size() / 2]);
      std::vector<int> times(sample.size());
      for (const KeyRange& range : {KeyRange{.up_to = values.At(low)},
                                    KeyRange{values.At(low), high}, KeyRange{.after = high}}) {
        SPILE_ASSIGN(const auto found, Find(sample, columns, range));
        std::ranges::transform(times, found, times.begin(), std::plus<int>());
      }
      if (std::ranges::contains(times, 0)) break;
      return std::ranges::max(times) > 1 ? Verdict::kSuperset : Verdict::kExact;
    }
    return sample.ConfirmFault();
  });
}

}  // namespace spile::odata
