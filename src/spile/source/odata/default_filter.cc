#include "spile/source/odata/proofs.h"
#include "spile/source/odata/proven_reader.h"

namespace spile::odata {
namespace {

/// `plan` with `terms` as they are, then value by value, then with each bound of a range alone.
std::vector<FilterPlan> WaysToAsk(const Terms& terms, const FilterPlan& plan) {
  std::vector<FilterPlan> ways = {plan.With(terms)};
  if (FilterPlan split = ways.front(); split.Split(plan.terms.size())) ways.push_back(split);
  if (terms.size() == 1) return ways;
  for (const Condition& term : terms) {
    if (const auto bound = AtBound(term)) ways.push_back(plan.With({*bound}));
  }
  return ways;
}

/// Compares the rows of a plan with and without some terms. What a default hides changes with the
/// date, so the outcome is not stored.
struct DefaultCheck {
  struct Found {
    RowSet rows;
    bool exact = true;  ///< Each read had only rows that match its filter.
  };

  const Scan& unfiltered;
  const Sample& sample;
  const Condition& wanted;
  const ThoroughRead& read_thoroughly;
  bool all_refused = true;  ///< The service failed at every filter that was tried.

  /// Adds `terms`, which are on the same columns, to `plan` if rows are hidden without them.
  Status Run(const Terms& terms, FilterPlan& plan) {
    const std::vector<FilterPlan> ways = WaysToAsk(terms, plan);
    std::vector<Found> found;
    RowSet before;
    for (const FilterPlan& way : ways) {
      SPILE_ASSIGN(found.emplace_back(), Read(way, false));
      before.insert_range(found.back().rows);
    }
    RowSet known;
    SPILE_ASSIGN(const bool hides_none, Reaches(plan, known, before));
    if (hides_none) return {};
    // A row counts as hidden only if it is there both before and after the reads that lack it.
    const size_t visible = known.size();
    for (size_t i = 0; i < ways.size(); ++i) {
      SPILE_ASSIGN(const Found after, Read(ways[i], false));
      for (const uint64_t row : after.rows) {
        if (before.contains(row)) known.insert(row);
        found[i].rows.insert(row);
      }
    }
    if (known.size() == visible) return {};
    bool sound = true;
    for (size_t i = 0; i < terms.size() && sound; ++i) {
      SPILE_ASSIGN(sound, RunsAsRange(terms[i], plan, known));
    }
    for (size_t i = 0; i < ways.size() && sound; ++i) {
      const bool by_value = ways[i].split != plan.split;
      if (i > 0 && !(by_value && found[i].exact)) continue;
      SPILE_ASSIGN(const bool reaches, Reaches(ways[i], found[i].rows, known));
      if (!reaches) continue;
      plan = ways[i];
      return {};
    }
    return Fail(ErrorKind::kData,
                "the service hides rows unless it is filtered by {}, and does not send all rows "
                "that match {}; name the values with = or IN",
                Join(ColumnsOf(terms.front()), " and "), ShapeOf(AllOf(terms)));
  }

  Result<Found> Read(const FilterPlan& plan, bool thorough) {
    Found found;
    for (const Terms& read : plan.Reads()) {
      const Condition asked = AllOf(read);
      const Scan scan = sample.scan().With(unfiltered.Where(asked).filter);
      SPILE_ASSIGN(const Batch first, sample.Ask(scan.filter));
      if (first) all_refused = false;
      if (!first || first->num_rows() == 0) continue;
      const PageSink add = [&](const Page& page) -> Result<bool> {
        const std::vector<bool> matches = Evaluate(wanted, *page.rows);
        const Hashes rows = HashRows(*page.rows, scan.layout.key);
        for (size_t row = 0; row < rows.size(); ++row) {
          if (matches[row]) found.rows.insert(rows[row]);
        }
        found.exact = found.exact && AllMatch(asked, *page.rows);
        return true;
      };
      if (thorough) {
        SPILE_TRY(read_thoroughly(scan, add));
      } else {
        SPILE_TRY(ReadRowSet(scan, INT64_MAX, add));
      }
    }
    return found;
  }

  /// Adds the rows of `plan` to `found` until it has all of `goal`. Answers whether it does.
  Result<bool> Reaches(const FilterPlan& plan, RowSet& found, const RowSet& goal) {
    for (const bool thorough : {false, true}) {
      if (HasAll(found, goal)) return true;
      SPILE_ASSIGN(const Found more, Read(plan, thorough));
      found.insert_range(more.rows);
    }
    return HasAll(found, goal);
  }

  /// False if `term` is a bound that loses known rows when it is widened to the default's value.
  Result<bool> RunsAsRange(const Condition& term, const FilterPlan& plan, const RowSet& known) {
    if (!AtBound(term) || sample.size() == 0 || Evaluate(term, sample.rows()).front()) return true;
    const auto value = CellText(*sample.rows().GetColumnByName(term.column), 0);
    if (!value) return true;
    RowSet found;
    return Reaches(plan.With({{term.op, term.column, *value}}), found, known);
  }
};

}  // namespace

Status OverrideDefaults(const Scan& unfiltered, const Terms& terms, const Condition& wanted,
                        ShapeProof& proof, const ThoroughRead& read_thoroughly, FilterPlan& plan) {
  Verdicts& verdicts = unfiltered.verdicts();
  for (const Condition& one : terms) {
    const Names columns = ColumnsOf(one);
    const Names named = ColumnsOf(AllOf(plan.terms));
    if (std::ranges::all_of(columns, [&](auto& name) { return Contains(named, name); })) continue;
    Terms group = terms;
    std::erase_if(group, [&](const Condition& term) { return ColumnsOf(term) != columns; });
    const std::string accepts = "takes " + ShapeOf(AllOf(group));
    if (one != group.front() || verdicts.Find(accepts) == Verdict::kWrong) continue;
    SPILE_ASSIGN(const Sample* sample, proof.SampleOf());
    if (sample == nullptr) break;
    DefaultCheck check{unfiltered, *sample, wanted, read_thoroughly};
    SPILE_TRY(check.Run(group, plan));
    if (!check.all_refused) continue;
    SPILE_ASSIGN(const Verdict verdict, sample->ConfirmFault());
    verdicts.Set(accepts, verdict);
  }
  return {};
}

}  // namespace spile::odata
