#include "spile/source/odata/proven_filters.h"

#include <algorithm>

#include "spile/source/odata/filter.h"
#include "spile/source/odata/trial.h"

namespace spile::odata {
namespace {

using Tests = std::vector<Condition>;

std::string Demands(const std::string& column) { return "demands a filter on " + column; }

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

Choice ValueByValue(Tests tests) {
  Choice choice{std::move(tests)};
  for (size_t i = 0; i < choice.tests.size(); ++i) choice.Split(i);
  return choice;
}

std::unexpected<Error> UnprovenDemand(const Condition& condition) {
  return Fail(ErrorKind::kData,
              "the service answers only when filtered by {}, and cannot be shown to send all rows "
              "that match {}; name the values with = or IN",
              Join(spile::ColumnsOf(condition), " and "), ShapeOf(condition));
}

/// Fails if a service that has no row for `tests` has one at a bound of their ranges.
Status CheckBoundsEmpty(const Tests& tests, ShapeProof& proof) {
  for (const Condition& test : tests) {
    const auto bound = AtBound(test);
    if (!bound) continue;
    Tests others = tests;
    std::erase_if(others, [&](const Condition& other) { return other.column == test.column; });
    for (const Tests& variant : ValueByValue(others).With({*bound}).Variants()) {
      SPILE_ASSIGN(const Sample* sample, proof.SampleOf(AllOf(variant), Sample::kFewRows));
      if (sample != nullptr &&
          std::ranges::contains(Evaluate(AllOf(tests), sample->rows()), true)) {
        return UnprovenDemand(AllOf(tests));
      }
    }
  }
  return {};
}

}  // namespace

ProvenFilters::ProvenFilters(const Resource& resource, bool c4c, RawQuery raw, Verdicts& verdicts,
                             ScanFor scan_for, DefaultSelection::ReadAll read_all)
    : resource_(resource),
      c4c_(c4c),
      raw_(std::move(raw)),
      implied_(ImpliedBy(raw_.filter, resource, c4c)),
      verdicts_(verdicts),
      scan_for_(std::move(scan_for)),
      read_all_(std::move(read_all)) {}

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
    const bool sound = same.whole && same.split.empty();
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

Result<Choice> ProvenFilters::Choose(const Condition& where, const std::string& raw,
                                     const Context& context) {
  const Tests tests = Sendable(where, resource_, c4c_);
  // With nothing to prove, only a demand that is known calls for a look.
  if (tests.empty() && (!raw.empty() || CheckDemandsMet(tests))) return Choice{};
  SPILE_ASSIGN(const Scan scan, scan_for_(spile::ColumnsOf(Wanted(tests))));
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
    SPILE_TRY(Admit(test, choice, demanded, !scan.layout.key.empty(), *proof));
  }
  SPILE_TRY(LiftDefaults(tests, raw, choice, *proof, context));
  for (const Condition& test : tests) {
    if (std::ranges::contains(choice.tests, test)) continue;
    choice.whole = false;
    if (verdicts_.Find(ShapeOf(test)) == Verdict::kWrong) {
      context.progress->Note(
          Format("the service does not run {} correctly, so more rows are read", ShapeOf(test)));
    }
  }
  return choice;
}

/// What a row must match, as far as probes can tell.
Condition ProvenFilters::Wanted(Tests tests) const {
  tests.append_range(Sendable(implied_, resource_, c4c_));
  return AllOf(std::move(tests));
}

/// Adds to the choice those of `tests` without which the service would hide rows.
Status ProvenFilters::LiftDefaults(const Tests& tests, const std::string& raw, Choice& choice,
                                   ShapeProof& proof, const Context& context) {
  const auto filter_for = [&](const Condition& condition) {
    return AllFilters({raw, ToFilter(condition, resource_, c4c_).text});
  };
  for (const Condition& one : tests) {
    const Names columns = spile::ColumnsOf(one);
    const Names named = spile::ColumnsOf(AllOf(choice.tests));
    if (std::ranges::all_of(columns, [&](const auto& name) { return Contains(named, name); })) {
      continue;
    }
    Tests group = tests;
    std::erase_if(group, [&](const Condition& test) { return spile::ColumnsOf(test) != columns; });
    const std::string taken = "takes " + ShapeOf(AllOf(group));
    if (one != group.front() || verdicts_.Find(taken) == Verdict::kWrong) continue;
    SPILE_ASSIGN(const Sample* sample, proof.SampleOf({}, Sample::kFewRows));
    if (sample == nullptr) break;
    DefaultSelection selection(*sample, Wanted(tests), filter_for, read_all_, context);
    SPILE_TRY(selection.Lift(group, choice));
    if (!selection.refused()) continue;
    SPILE_ASSIGN(const Verdict blamed, sample->Blame(context));
    verdicts_.Set(taken, blamed);
  }
  return {};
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
Result<std::optional<Choice>> ProvenFilters::FindDemanded(const Tests& tests, ShapeProof& proof,
                                                          Tests& answered) {
  SPILE_ASSIGN(const Sample* unasked, proof.SampleOf({}, Sample::kFewRows));
  if (unasked != nullptr) answered.clear();
  for (const Tests& group : LikelyDemands(tests)) {
    Choice choice = ValueByValue(group);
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
      return UnprovenDemand(condition);
    }
  }
  SPILE_TRY(CheckBoundsEmpty(tests, proof));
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
              "{} answers only when filtered by {}, so it cannot be read whole; have the service "
              "changed, or copy it on its own with such a `where`",
              resource_.name, Join(demanded, " or "));
}

/// Adds `test` to the choice, whole or value by value, if the service runs it along with the rest.
/// The first `demanded` tests are part of every request of the proof.
Status ProvenFilters::Admit(const Condition& test, Choice& choice, size_t demanded, bool keyed,
                            ShapeProof& proof) {
  const auto holds = [&](const Choice& wider, const Condition& added) -> Result<bool> {
    // Reads of single values would overlap if the service sent more than it is asked for.
    const bool splits = wider.split.lower_bound(demanded) != wider.split.end();
    const Verdict least = splits ? Verdict::kExact : Verdict::kLoose;
    for (const Condition& part : Conjuncts(added)) {
      SPILE_ASSIGN(const Verdict alone, proof.Prove(part));
      if (alone < least) return false;
    }
    Tests together = wider.Variants().front();
    together.erase(together.begin(), together.begin() + static_cast<ptrdiff_t>(demanded));
    SPILE_ASSIGN(const Verdict verdict, proof.ProveTogether(together));
    return verdict >= least;
  };
  Choice wider = choice.With({test});
  SPILE_ASSIGN(bool admitted, holds(wider, test));
  if (!admitted && keyed && choice.split.empty() && wider.Split(choice.tests.size())) {
    SPILE_ASSIGN(admitted, holds(wider, test.operands.front()));
  }
  if (admitted) choice = std::move(wider);
  return {};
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
