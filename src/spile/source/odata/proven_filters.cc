#include <utility>

#include "spile/source/odata/filter.h"
#include "spile/source/odata/proofs.h"
#include "spile/source/odata/proven_reader.h"

namespace spile::odata {
namespace {

/// The name of the verdict that a service sends nothing without a filter on `column`.
std::string Requires(const std::string& column) { return "demands a filter on " + column; }

/// Whether a condition is another one and its opposite, and so has no row to lose.
bool IsContradiction(const Condition& condition) {
  const Terms terms = Conjuncts(condition);
  for (auto middle = terms.begin(); middle != terms.end(); ++middle) {
    if (Negate(AllOf({terms.begin(), middle})) == AllOf({middle, terms.end()})) return true;
  }
  return false;
}

/// The groups of terms that a service might require, the simplest first.
std::vector<Terms> LikelyRequired(const Terms& terms) {
  std::vector<Terms> groups;
  const auto add = [&](const auto& belongs) {
    Terms group;
    std::ranges::copy_if(terms, std::back_inserter(group), belongs);
    if (!group.empty() && !std::ranges::contains(groups, group)) groups.push_back(group);
  };
  // The user's own terms come last, and are more likely to be required.
  const Terms reversed(terms.rbegin(), terms.rend());
  for (const auto kind : {IsEquality, IsList}) {
    for (const Condition& one : reversed) {
      if (kind(one)) add([&](const Condition& term) { return term == one; });
    }
  }
  add(IsEquality);
  add([](const Condition& term) { return IsEquality(term) || IsList(term); });
  for (const Condition& one : reversed) {
    add([&](const Condition& term) { return ColumnsOf(term) == ColumnsOf(one); });
  }
  add([](const Condition&) { return true; });
  return groups;
}

FilterPlan ValueByValue(Terms terms) {
  FilterPlan plan{std::move(terms)};
  for (size_t i = 0; i < plan.terms.size(); ++i) plan.Split(i);
  return plan;
}

std::unexpected<Error> RequiredButUnproven(const Condition& condition) {
  return Fail(ErrorKind::kData,
              "the service answers only when filtered by {}, and cannot be shown to send all rows "
              "that match {}; name the values with = or IN",
              Join(ColumnsOf(condition), " and "), ShapeOf(condition));
}

/// Fails if a service that has no row for `terms` has one at a bound of their ranges.
Status CheckBoundsEmpty(const Terms& terms, ShapeProof& proof) {
  for (const Condition& term : terms) {
    const auto bound = AtBound(term);
    if (!bound) continue;
    Terms others = terms;
    std::erase_if(others, [&](const Condition& other) { return other.column == term.column; });
    for (const Terms& read : ValueByValue(others).With({*bound}).Reads()) {
      SPILE_ASSIGN(const Sample* sample, proof.SampleOf(AllOf(read)));
      if (sample != nullptr &&
          std::ranges::contains(Evaluate(AllOf(terms), sample->rows()), true)) {
        return RequiredButUnproven(AllOf(terms));
      }
    }
  }
  return {};
}

/// Whether the service sends rows with no filter but the raw one.
Result<bool> SendsRowsUnfiltered(ShapeProof& proof) {
  const auto prove = [&]() -> Result<Verdict> {
    SPILE_ASSIGN(const Sample* sample, proof.SampleOf());
    return sample != nullptr && sample->size() > 0 ? Verdict::kExact : Verdict::kUnproven;
  };
  const Scan& scan = proof.scan();
  SPILE_ASSIGN(const Verdict verdict,
               scan.filter.empty() ? scan.verdicts().GetOrProve("no filter", prove) : prove());
  return verdict == Verdict::kExact;
}

/// Finds the terms without which a service sends no rows. `accepted` becomes the last terms that it
/// did not refuse.
Result<std::optional<FilterPlan>> FindRequired(const Terms& terms, ShapeProof& proof,
                                               Terms& accepted) {
  SPILE_ASSIGN(const Sample* unfiltered, proof.SampleOf());
  if (unfiltered != nullptr) accepted.clear();
  for (const Terms& group : LikelyRequired(terms)) {
    FilterPlan plan = ValueByValue(group);
    for (const Terms& read : plan.Reads()) {
      const Condition condition = AllOf(read);
      SPILE_ASSIGN(const Sample* sample, proof.SampleOf(condition));
      if (sample == nullptr) continue;
      accepted = read;
      if (sample->size() == 0) continue;
      for (const std::string& column : ColumnsOf(condition)) {
        proof.scan().verdicts().Set(Requires(column), Verdict::kExact);
      }
      if (IsEquality(condition)) return plan;
      SPILE_ASSIGN(const Verdict verdict, proof.Prove(condition));
      if (LosesNothing(verdict)) return plan;
      return RequiredButUnproven(condition);
    }
  }
  SPILE_TRY(CheckBoundsEmpty(terms, proof));
  return std::nullopt;
}

/// Adds `term` to the plan, whole or value by value, if the service runs it along with the rest.
/// The plan's first `required` terms are already part of every request of the proof.
Status TryPushDown(const Condition& term, size_t required, ShapeProof& proof, FilterPlan& plan) {
  const auto works = [&](const FilterPlan& wider, const Condition& added) -> Result<bool> {
    // Reads of single values would overlap if the service sent more than it is asked for.
    const bool splits = wider.split.lower_bound(required) != wider.split.end();
    const Verdict least = splits ? Verdict::kExact : Verdict::kSuperset;
    for (const Condition& part : Conjuncts(added)) {
      SPILE_ASSIGN(const Verdict alone, proof.Prove(part));
      if (alone < least) return false;
    }
    Terms together = wider.Reads().front();
    together.erase(together.begin(), together.begin() + static_cast<ptrdiff_t>(required));
    SPILE_ASSIGN(const Verdict verdict, proof.Prove(AllOf(together), /*thorough=*/false));
    return verdict >= least;
  };
  FilterPlan wider = plan.With({term});
  SPILE_ASSIGN(bool proven, works(wider, term));
  const bool keyed = !proof.scan().layout.key.empty();
  if (!proven && keyed && plan.split.empty() && wider.Split(plan.terms.size())) {
    SPILE_ASSIGN(proven, works(wider, term.operands.front()));
  }
  if (proven) plan = std::move(wider);
  return {};
}

}  // namespace

bool FilterPlan::Split(size_t index) {
  // Beyond this, reading everything is likely gentler than a read for each value.
  constexpr size_t kMaxReads = 100;
  if (!IsList(terms[index]) || Reads().size() * terms[index].operands.size() > kMaxReads) {
    return false;
  }
  split.insert(index);
  return true;
}

FilterPlan FilterPlan::With(const Terms& more) const {
  FilterPlan narrower = *this;
  narrower.terms.append_range(more);
  return narrower;
}

std::vector<Terms> FilterPlan::Reads() const {
  std::vector<Terms> reads = {terms};
  for (const size_t index : split) {
    for (Terms& read : std::exchange(reads, {})) {
      for (const Condition& value : terms[index].operands) {
        read[index] = value;
        if (!std::ranges::contains(reads, read)) reads.push_back(read);
      }
    }
  }
  return reads;
}

Result<Names> ProvenFilters::For(const Scan& scan, const Condition& where) {
  const RawQuery& raw = bound_.raw;
  Scan base = scan.With(raw.filter.empty() ? "" : "(" + raw.filter + ")");
  if (bound_.resource.IsTrusted() || IsContradiction(where)) return Names{base.Where(where).filter};
  const std::scoped_lock lock(mutex_);
  const std::string name = ToSql(where) + ShapeOf(where);
  if (chosen_.contains(name)) return chosen_.at(name);
  Condition all = where;
  if (const auto& [implied, complete] = raw.implied; !implied.MatchesAll()) {
    SPILE_ASSIGN(const FilterPlan same, Plan(scan.With(""), implied));
    const bool sound = same.complete && same.split.empty();
    if (!sound && complete && !raw.IsWindow()) {
      base.filter.clear();
      all = AllOf({where, implied});
    } else if (std::ranges::any_of(Conjuncts(implied), [&](const Condition& term) {
                 return bound_.verdicts.Find(ShapeOf(term)) == Verdict::kWrong;
               })) {
      return Fail(ErrorKind::kData,
                  "the service does not send all rows that match the $filter of `query`; write it "
                  "as `where`, which spile can test itself");
    }
  }
  SPILE_ASSIGN(const FilterPlan plan, Plan(base, all));
  Names& filters = chosen_[name];
  for (const Terms& read : plan.Reads()) filters.push_back(base.Where(AllOf(read)).filter);
  return filters;
}

/// `scan` has the raw filter, or none.
Result<FilterPlan> ProvenFilters::Plan(const Scan& scan, const Condition& where) {
  const Terms terms = ToFilter(where, bound_.probed).terms;
  // With no terms there is nothing to prove, unless the service is known to require a filter.
  if (terms.empty() && (!scan.filter.empty() || CheckRequiredFilter(terms))) return FilterPlan{};
  Terms wanted = terms;
  wanted.append_range(ToFilter(bound_.raw.implied.condition, bound_.probed).terms);
  const Scan probe = scan.Probe(ColumnsOf(AllOf(wanted)));
  ShapeProof proof(probe);
  FilterPlan plan;
  SPILE_ASSIGN(const bool sends_rows, SendsRowsUnfiltered(proof));
  if (!sends_rows) {
    Terms accepted = terms;
    SPILE_ASSIGN(const auto required, FindRequired(terms, proof, accepted));
    if (!required) {
      if (scan.filter.empty()) SPILE_TRY(CheckRequiredFilter(terms));
      found_nothing_ = true;
      return FilterPlan{accepted};
    }
    plan = *required;
    proof = ShapeProof(probe.Where(AllOf(accepted)));
  }
  const size_t required = plan.terms.size();
  for (const Condition& term : terms) {
    if (!std::ranges::contains(plan.terms, term))
      SPILE_TRY(TryPushDown(term, required, proof, plan));
  }
  SPILE_TRY(OverrideDefaults(probe, terms, AllOf(wanted), proof, read_thoroughly_, plan));
  for (const Condition& term : terms) {
    if (std::ranges::contains(plan.terms, term)) continue;
    plan.complete = false;
    if (bound_.verdicts.Find(ShapeOf(term)) == Verdict::kWrong) {
      scan.context->progress->Note(
          Format("the service does not run {} correctly, so more rows are read", ShapeOf(term)));
    }
  }
  return plan;
}

/// Fails if the service is known to require a filter that `terms` do not give.
Status ProvenFilters::CheckRequiredFilter(const Terms& terms) const {
  Names required;
  for (const Property& property : bound_.resource.properties) {
    const std::string& column = property.column.name;
    if (bound_.verdicts.Find(Requires(column)) != Verdict::kExact) continue;
    if (Contains(ColumnsOf(AllOf(terms)), column)) return {};
    required.push_back(column);
  }
  if (required.empty()) return {};
  return Fail(ErrorKind::kUsage,
              "{} answers only when filtered by {}, so it cannot be read whole; have the service "
              "changed, or copy it on its own with such a `where`",
              bound_.resource.name, Join(required, " or "));
}

bool ProvenFilters::IsInexact(const Condition& condition) const {
  return bound_.verdicts.Find(ShapeOf(condition)).value_or(Verdict::kExact) != Verdict::kExact;
}

bool ProvenFilters::AreExact(const Condition& where) const {
  const Condition& implied = bound_.raw.implied.condition;
  for (const Condition& condition : {where, implied, AllOf({where, implied})}) {
    Terms so_far;
    for (const Condition& term : Conjuncts(condition)) {
      so_far.push_back(term);
      if (IsInexact(term) || IsInexact(AllOf(so_far))) return false;
    }
  }
  return true;
}

bool ProvenFilters::FailsAtList(const Condition& where) const {
  return std::ranges::any_of(
      Conjuncts(where), [&](const Condition& term) { return IsList(term) && IsInexact(term); });
}

}  // namespace spile::odata
