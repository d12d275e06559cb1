#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/source/odata/proofs.h"
#include "spile/source/unset.h"

namespace spile::odata {
namespace {

using Op = Condition::Op;

/// A service may use only the first few values of a list. Lists of about one length share a proof.
size_t ProvenLength(const Condition& list) { return (list.operands.size() + 4) / 5 * 5; }

/// `text` with the `%` that `pattern` has at either end.
std::string InPattern(std::string_view pattern, std::string_view text) {
  return Format("{}{}{}", pattern.starts_with('%') ? "%" : "", text,
                pattern.ends_with('%') && !pattern.ends_with("\\%") ? "%" : "");
}

Condition WithOperand(Condition junction, size_t index, Condition operand) {
  junction.operands[index] = std::move(operand);
  return junction;
}

/// What a service that loses rows might run instead of `condition`.
std::vector<Condition> Mutants(const Condition& condition) {
  const Condition nothing{Op::kOr};
  const auto as = [&](Op op) { return Condition{op, condition.column, condition.value}; };
  const std::vector<Condition>& operands = condition.operands;
  if (condition.op == Op::kGreaterEqual) return {as(Op::kEqual), as(Op::kGreater)};
  if (condition.op == Op::kLessEqual) return {as(Op::kEqual), as(Op::kLess)};
  if (IsList(condition))
    return {WithOperand(condition, operands.size() - 1, nothing), operands.back()};
  std::vector<Condition> mutants;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (condition.op == Op::kOr) mutants.push_back(WithOperand(condition, i, nothing));
    for (Condition& narrower : Mutants(operands[i])) {
      mutants.push_back(WithOperand(condition, i, std::move(narrower)));
    }
  }
  return mutants;
}

/// Gives conditions other constants, drawn from a sample.
class TestCaseMaker {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same sample is to give the same cases.
  TestCaseMaker(const arrow::RecordBatch& sample, const Names& columns) : sample_(sample) {
    for (const std::string& column : columns) {
      std::set<std::string> seen;
      for (int64_t row = 0; row < sample.num_rows(); ++row) {
        const auto value = ValueAt(column, row);
        if (value && seen.insert(*value).second) rows_[column].push_back(row);
      }
    }
  }

  /// Nothing if the rows that were drawn lack a value.
  std::optional<Condition> Make(const Condition& condition) {
    const Names columns = ColumnsOf(condition);
    return Around(condition, Draw(columns[random_() % columns.size()]));
  }

 private:
  /// Hand-written code takes an empty value for none, and C4C takes `*` for a wildcard.
  std::optional<std::string> ValueAt(const std::string& column, int64_t row) const {
    const auto value = CellText(*sample_.GetColumnByName(column), row);
    return value && !value->empty() && !value->contains('*') ? value : std::nullopt;
  }

  /// Picks a row so that rare values of `column` come as often as common ones.
  int64_t Draw(const std::string& column) {
    const std::vector<int64_t>& rows = rows_[column];
    return rows.empty() ? 0 : rows[random_() % rows.size()];
  }

  /// Gives `condition` constants such that its equalities match `row`.
  std::optional<Condition> Around(Condition condition, int64_t row) {
    if (IsList(condition)) return ListFrom(condition, row);
    if (!condition.IsJunction()) return LeafAround(std::move(condition), row);
    for (Condition& operand : condition.operands) {
      auto made = condition.op == Op::kAnd ? Around(operand, row) : Make(operand);
      if (!made) return std::nullopt;
      operand = *std::move(made);
    }
    return condition;
  }

  std::optional<Condition> LeafAround(Condition leaf, int64_t row) {
    if (leaf.op == Op::kIsNull || leaf.op == Op::kIsNotNull) return leaf;
    if (leaf.op != Op::kEqual) {
      // The real constant may lie beyond all values of the sample.
      if (random_() % 4 == 0) return leaf;
      if (random_() % 2 == 0) row = Draw(leaf.column);
    }
    auto value = ValueAt(leaf.column, row);
    if (!value) return std::nullopt;
    if (leaf.op == Op::kLike) {
      const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
      const bool cuts = value->size() > 1 && std::ranges::all_of(*value, is_ascii);
      if (cuts && leaf.value.ends_with('%')) value->pop_back();
      if (cuts && leaf.value.starts_with('%') && value->size() > 1) value->erase(0, 1);
      value = InPattern(leaf.value, EscapeLike(*value));
    }
    leaf.value = *std::move(value);
    return leaf;
  }

  std::optional<Condition> ListFrom(const Condition& list, int64_t row) {
    const size_t length = ProvenLength(list);
    std::vector<Condition> values;
    for (int64_t step = 0; step < sample_.num_rows() && values.size() <= length; ++step) {
      const auto value = Around(list.operands.front(), (row + step) % sample_.num_rows());
      if (value && !std::ranges::contains(values, *value)) values.push_back(*value);
    }
    if (values.size() < 2) return std::nullopt;
    // A value that is left out exposes a service that ignores the list.
    if (values.size() > 2) values.pop_back();
    values.insert(values.begin(), length - values.size(), Condition(values.front()));
    return Condition{.op = Op::kOr, .operands = std::move(values)};
  }

  const arrow::RecordBatch& sample_;
  std::map<std::string, std::vector<int64_t>> rows_;  ///< One for each value of a column.
  std::minstd_rand random_;
};

}  // namespace

bool IsEquality(const Condition& condition) {
  return std::ranges::all_of(Conjuncts(condition),
                             [](const Condition& term) { return term.op == Op::kEqual; });
}

bool IsList(const Condition& condition) {
  const std::vector<Condition>& operands = condition.operands;
  return condition.op == Op::kOr && !operands.empty() &&
         std::ranges::all_of(operands, [&](const Condition& operand) {
           return IsEquality(operand) && ColumnsOf(operand) == ColumnsOf(operands.front());
         });
}

std::optional<Condition> AtBound(Condition term) {
  if (term.op != Op::kGreaterEqual && term.op != Op::kLessEqual) return std::nullopt;
  term.op = Op::kEqual;
  return term;
}

bool AllMatch(const Condition& condition, const arrow::RecordBatch& rows) {
  return !std::ranges::contains(Evaluate(condition, rows), false);
}

std::string ShapeOf(const Condition& condition) {
  if (IsList(condition)) {
    return Format("(any of {}: {})", ProvenLength(condition), ShapeOf(condition.operands.front()));
  }
  if (AsksForUnset(condition)) return condition.column + " is unset";
  if (!condition.IsJunction()) {
    const bool like = condition.op == Op::kLike;
    return ToSql(
        {condition.op, condition.column, like ? InPattern(condition.value, "?") : "?", true});
  }
  Names parts;
  for (const Condition& operand : condition.operands) parts.push_back(ShapeOf(operand));
  return "(" + Join(parts, condition.op == Op::kAnd ? " AND " : " OR ") + ")";
}

std::optional<TestCase> NextTestCase(const Condition& condition, const arrow::RecordBatch& sample,
                                     const std::vector<bool>& exposed) {
  constexpr int kAttempts = 48;
  if (sample.num_rows() == 0) return std::nullopt;
  TestCaseMaker maker(sample, ColumnsOf(condition));
  std::optional<TestCase> best;
  std::pair<int64_t, int> best_score{std::ranges::count(exposed, true), INT32_MAX};
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::optional<Condition> made = maker.Make(condition);
    if (!made) continue;
    const std::vector<bool> matches = Evaluate(*made, sample);
    std::vector<Condition> mistakes = Mutants(*made);
    mistakes.push_back({Op::kOr});  // It might find nothing at all.
    TestCase test_case{*made, exposed};
    test_case.exposes.resize(mistakes.size());
    for (size_t i = 0; i < mistakes.size(); ++i) {
      if (Evaluate(mistakes[i], sample) != matches) test_case.exposes[i] = true;
    }
    // Of two that are as good, the better also shows which of its terms are ignored.
    std::pair<int64_t, int> score{std::ranges::count(test_case.exposes, true), 0};
    const Condition all{.operands = Conjuncts(*made)};
    for (size_t i = 0; i < all.operands.size(); ++i) {
      if (Evaluate(WithOperand(all, i, {}), sample) != matches) ++score.second;
    }
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(test_case);
  }
  return best;
}

}  // namespace spile::odata
