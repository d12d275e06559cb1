#include "spile/source/odata/shape_proof.h"

#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include "spile/core/cell_order.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/filter_shape.h"
#include "spile/source/refusal.h"
#include "spile/source/unset.h"

namespace spile::odata {
namespace {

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

}  // namespace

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

}  // namespace spile::odata
