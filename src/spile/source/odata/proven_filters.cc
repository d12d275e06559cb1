#include "spile/source/odata/proven_filters.h"

#include <algorithm>

#include "spile/source/odata/filter.h"
#include "spile/source/odata/trial.h"

namespace spile::odata {
namespace {

using Tests = std::vector<Condition>;

/// Beyond this, reading everything is likely gentler than a read for each value.
constexpr size_t kMostSplitValues = 100;

std::string Demands(const std::string& column) { return "demands a filter on " + column; }

bool CanSplit(const Condition& test) {
  return IsList(test) && test.operands.size() <= kMostSplitValues;
}

/// Whether a condition is another along with its opposite, and so has no row to lose.
bool IsContradiction(const Condition& condition) {
  const Tests tests = Conjuncts(condition);
  for (auto middle = tests.begin(); middle != tests.end(); ++middle) {
    if (Negate(AllOf({tests.begin(), middle})) == AllOf({middle, tests.end()})) return true;
  }
  return false;
}

/// The groups of tests that a service might demand, the simplest first.
std::vector<Tests> LikelyDemands(const Tests& tests) {
  std::vector<Tests> groups;
  const auto add = [&](const auto& belongs) {
    Tests group;
    std::ranges::copy_if(tests, std::back_inserter(group), belongs);
    if (!group.empty() && !std::ranges::contains(groups, group)) groups.push_back(group);
  };
  // The user's own tests come last, and are the likelier.
  const Tests reversed(tests.rbegin(), tests.rend());
  for (const auto kind : {IsEquality, IsList}) {
    for (const Condition& one : reversed) {
      if (kind(one)) add([&](const Condition& test) { return test == one; });
    }
  }
  add(IsEquality);
  add([](const Condition& test) { return IsEquality(test) || IsList(test); });
  for (const Condition& one : reversed) {
    add([&](const Condition& test) { return spile::ColumnsOf(test) == spile::ColumnsOf(one); });
  }
  add([](const Condition&) { return true; });
  return groups;
}

}  // namespace

std::vector<Tests> ProvenFilters::Choice::Variants() const {
  if (!split) return {tests};
  std::vector<Tests> variants;
  for (const Condition& value : tests[*split].operands) {
    Tests variant = tests;
    variant[*split] = value;
    if (!std::ranges::contains(variants, variant)) variants.push_back(std::move(variant));
  }
  return variants;
}

ProvenFilters::ProvenFilters(const Resource& resource, bool c4c, RawQuery raw, Verdicts& verdicts,
                             ScanFor scan_for)
    : resource_(resource),
      c4c_(c4c),
      raw_(std::move(raw)),
      implied_(ImpliedBy(raw_.filter, resource, c4c)),
      verdicts_(verdicts),
      scan_for_(std::move(scan_for)) {}

Result<Names> ProvenFilters::For(const Condition& where, const Context& context) {
  const std::scoped_lock lock(mutex_);
  const std::string name = ToSql(where) + ShapeOf(where);
  if (chosen_.contains(name)) return chosen_.at(name);
  std::string raw = raw_.Bracketed();
  if (IsContradiction(where))
    return Names{AllFilters({raw, ToFilter(where, resource_, c4c_).text})};
  Condition all = where;
  if (!implied_.MatchesAll()) {
    SPILE_ASSIGN(const Choice same, Choose(implied_, "", context));
    const bool sound = same.whole && !same.split;
    if (!sound && IsAllImplied(raw_.filter, resource_, c4c_) && !raw_.IsWindow()) {
      raw.clear();
      all = AllOf({where, implied_});
    } else if (std::ranges::any_of(Conjuncts(implied_), [&](const Condition& test) {
                 return verdicts_.Find(ShapeOf(test)) == Verdict::kWrong;
               })) {
      return Fail(ErrorKind::kData,
                  "the service does not send all rows that match the $filter of `query`; write it "
                  "as `where`, which spile can test itself");
    }
  }
  SPILE_ASSIGN(const Choice choice, Choose(all, raw, context));
  Names& filters = chosen_[name];
  for (Tests& tests : choice.Variants()) {
    filters.push_back(AllFilters({raw, ToFilter(AllOf(std::move(tests)), resource_, c4c_).text}));
  }
  return filters;
}

Result<ProvenFilters::Choice> ProvenFilters::Choose(const Condition& where, const std::string& raw,
                                                    const Context& context) {
  const Tests tests = Sendable(where, resource_, c4c_);
  // With nothing to prove, only a demand that is known calls for a look.
  if (tests.empty() && (!raw.empty() || CheckDemandsMet(tests))) return Choice{};
  SPILE_ASSIGN(const Scan scan, scan_for_(spile::ColumnsOf(AllOf(tests))));
  std::optional<ShapeProof> proof(std::in_place, scan.With(raw), resource_, c4c_, verdicts_,
                                  context);
  SPILE_ASSIGN(const bool answers, AnswersUnasked(*proof, !raw.empty()));
  Choice choice;
  if (!answers) {
    Tests answered = tests;
    SPILE_ASSIGN(const auto demanded, FindDemanded(tests, *proof, answered));
    if (!demanded) {
      if (raw.empty()) SPILE_TRY(CheckDemandsMet(tests));
      found_nothing_ = true;
      return Choice{answered};
    }
    choice = *demanded;
    const std::string base = proof->FilterFor(AllOf(answered));
    proof.emplace(scan.With(base), resource_, c4c_, verdicts_, context);
  }
  const size_t demanded = choice.tests.size();
  for (const Condition& test : tests) {
    if (std::ranges::contains(choice.tests, test)) continue;
    SPILE_ASSIGN(const bool sent, Admit(test, choice, demanded, !scan.layout.key.empty(), *proof));
    choice.whole = choice.whole && sent;
    if (!sent && verdicts_.Find(ShapeOf(test)) == Verdict::kWrong) {
      context.progress->Note(
          Format("the service does not run {} correctly, so more rows are read", ShapeOf(test)));
    }
  }
  return choice;
}

/// Whether the service sends rows with no filter but the raw one.
Result<bool> ProvenFilters::AnswersUnasked(ShapeProof& proof, bool raw) {
  const auto prove = [&]() -> Result<Verdict> {
    SPILE_ASSIGN(const Sample* sample, proof.SampleOf({}, Sample::kFewRows));
    return sample != nullptr && sample->size() > 0 ? Verdict::kExact : Verdict::kUnproven;
  };
  SPILE_ASSIGN(const Verdict verdict, raw ? prove() : verdicts_.Settle("no filter", prove));
  return verdict == Verdict::kExact;
}

/// The tests that make a silent service send rows. `answered` becomes the last that it took.
Result<std::optional<ProvenFilters::Choice>> ProvenFilters::FindDemanded(const Tests& tests,
                                                                         ShapeProof& proof,
                                                                         Tests& answered) {
  SPILE_ASSIGN(const Sample* unasked, proof.SampleOf({}, Sample::kFewRows));
  if (unasked != nullptr) answered.clear();
  for (const Tests& group : LikelyDemands(tests)) {
    Choice choice{group};
    const auto list = std::ranges::find_if(group, CanSplit);
    if (list != group.end()) choice.split = list - group.begin();
    for (const Tests& variant : choice.Variants()) {
      const Condition condition = AllOf(variant);
      SPILE_ASSIGN(const Sample* sample, proof.SampleOf(condition, Sample::kFewRows));
      if (sample == nullptr) continue;
      answered = variant;
      if (sample->size() == 0) continue;
      const Names columns = spile::ColumnsOf(condition);
      for (const std::string& column : columns) verdicts_.Set(Demands(column), Verdict::kExact);
      if (IsEquality(condition)) return choice;
      SPILE_ASSIGN(const Verdict verdict, proof.Prove(condition));
      if (LosesNothing(verdict)) return choice;
      return Fail(ErrorKind::kData,
                  "the service answers only when filtered by {}, and cannot be shown to send all "
                  "rows that match {}; name the values with = or IN",
                  Join(columns, " and "), ShapeOf(condition));
    }
  }
  return std::nullopt;
}

/// Fails if the service is known to demand a filter that `tests` do not give.
Status ProvenFilters::CheckDemandsMet(const Tests& tests) const {
  Names demanded;
  for (const Property& property : resource_.properties) {
    const std::string& column = property.column.name;
    if (verdicts_.Find(Demands(column)) != Verdict::kExact) continue;
    if (Contains(spile::ColumnsOf(AllOf(tests)), column)) return {};
    demanded.push_back(column);
  }
  if (demanded.empty()) return {};
  return Fail(ErrorKind::kUsage,
              "{} answers only when filtered by {}, so it needs such a `where`, and cannot be the "
              "`parent` of a watermark",
              resource_.name, Join(demanded, " or "));
}

/// Adds `test` to the choice, whole or value by value, if the service runs it along with the rest.
/// The first `demanded` tests are part of every request of the proof.
Result<bool> ProvenFilters::Admit(const Condition& test, Choice& choice, size_t demanded,
                                  bool keyed, ShapeProof& proof) {
  const auto holds = [&](const Choice& wider, const Condition& added) -> Result<bool> {
    // Reads of single values would overlap if the service sent more than it is asked for.
    const Verdict least = wider.split >= demanded ? Verdict::kExact : Verdict::kLoose;
    for (const Condition& part : Conjuncts(added)) {
      SPILE_ASSIGN(const Verdict alone, proof.Prove(part));
      if (alone < least) return false;
    }
    Tests together = wider.Variants().front();
    together.erase(together.begin(), together.begin() + static_cast<ptrdiff_t>(demanded));
    SPILE_ASSIGN(const Verdict verdict, proof.ProveTogether(together));
    return verdict >= least;
  };
  Choice wider = choice;
  wider.tests.push_back(test);
  SPILE_ASSIGN(bool admitted, holds(wider, test));
  if (!admitted && keyed && !choice.split && CanSplit(test)) {
    wider.split = choice.tests.size();
    SPILE_ASSIGN(admitted, holds(wider, test.operands.front()));
  }
  if (admitted) choice = std::move(wider);
  return admitted;
}

bool ProvenFilters::AreExact(const Condition& where) const {
  for (const Condition& condition : {where, implied_, AllOf({where, implied_})}) {
    Tests first;
    for (const Condition& test : Conjuncts(condition)) {
      first.push_back(test);
      for (const Condition& shape : {test, AllOf(first)}) {
        if (verdicts_.Find(ShapeOf(shape)).value_or(Verdict::kExact) != Verdict::kExact)
          return false;
      }
    }
  }
  return true;
}

bool ProvenFilters::FailsAtList(const Condition& where) const {
  return std::ranges::any_of(Conjuncts(where), [&](const Condition& test) {
    return IsList(test) &&
           verdicts_.Find(ShapeOf(test)).value_or(Verdict::kExact) != Verdict::kExact;
  });
}

}  // namespace spile::odata
