#include "spile/source/odata/default_selection.h"

#include <algorithm>

#include "spile/source/odata/pager.h"
#include "spile/source/odata/trial.h"

namespace spile::odata {
namespace {

bool HasAll(const RowSet& rows, const RowSet& some) {
  return std::ranges::all_of(some, [&](uint64_t row) { return rows.contains(row); });
}

/// `choice` with `tests` as they are, then value by value, then with each bound of a range alone.
std::vector<Choice> WaysToAsk(const std::vector<Condition>& tests, const Choice& choice) {
  std::vector<Choice> ways = {choice.With(tests)};
  if (Choice split = ways.front(); split.Split(choice.tests.size())) ways.push_back(split);
  if (tests.size() == 1) return ways;
  for (const Condition& test : tests) {
    if (const auto bound = AtBound(test)) ways.push_back(choice.With({*bound}));
  }
  return ways;
}

}  // namespace

Status DefaultSelection::Lift(const std::vector<Condition>& tests, Choice& choice) {
  const std::vector<Choice> ways = WaysToAsk(tests, choice);
  std::vector<Found> found;
  RowSet before;
  for (const Choice& way : ways) {
    SPILE_ASSIGN(found.emplace_back(), Gather(way, false));
    before.insert_range(found.back().rows);
  }
  RowSet known;
  for (const bool thorough : {false, true}) {
    if (HasAll(known, before)) return {};
    SPILE_ASSIGN(const Found without, Gather(choice, thorough));
    known.insert_range(without.rows);
  }
  if (HasAll(known, before)) return {};
  // Only a row that was there before and after those reads is missing from them.
  const size_t unhidden = known.size();
  for (size_t i = 0; i < ways.size(); ++i) {
    SPILE_ASSIGN(const Found after, Gather(ways[i], false));
    for (const uint64_t row : after.rows) {
      if (before.contains(row)) known.insert(row);
      found[i].rows.insert(row);
    }
  }
  if (known.size() == unhidden) return {};
  bool sound = true;
  for (size_t i = 0; i < tests.size() && sound; ++i) {
    SPILE_ASSIGN(sound, RunsAsRange(tests[i], choice, known));
  }
  for (size_t i = 0; i < ways.size() && sound; ++i) {
    const bool by_value = ways[i].split != choice.split;
    if (i > 0 && !(by_value && found[i].exact)) continue;
    SPILE_ASSIGN(const bool reaches, Reaches(ways[i], found[i].rows, known));
    if (!reaches) continue;
    choice = ways[i];
    return {};
  }
  return Fail(ErrorKind::kData,
              "the service hides rows unless it is filtered by {}, and does not send all rows that "
              "match {}; name the values with = or IN",
              Join(spile::ColumnsOf(tests.front()), " and "), ShapeOf(AllOf(tests)));
}

Result<DefaultSelection::Found> DefaultSelection::Gather(const Choice& choice, bool thorough) {
  Found found;
  for (const std::vector<Condition>& variant : choice.Variants()) {
    const Condition asked = AllOf(variant);
    Scan scan = sample_.scan().With(filter_for_(asked));
    SPILE_ASSIGN(const Batch first, sample_.Ask(scan.filter, context_));
    if (!first) continue;
    refused_ = false;
    const PageSink enter = [&](const Page& page) -> Result<bool> {
      const std::vector<bool> wanted = Evaluate(wanted_, *page.rows);
      const Fingerprints prints = IdentitiesOf(*page.rows, scan);
      for (size_t row = 0; row < prints.size(); ++row) {
        if (wanted[row]) found.rows.insert(prints[row]);
      }
      found.exact = found.exact && !std::ranges::contains(Evaluate(asked, *page.rows), false);
      return true;
    };
    if (first->num_rows() == 0) continue;
    if (thorough) {
      SPILE_TRY(read_all_(scan, enter, context_));
    } else {
      scan.by_key = false;
      SPILE_TRY(ReadPages(scan, {.counted = true}, enter, context_));
    }
  }
  return found;
}

/// Whether `choice`, which has `found` some rows, has all that are known.
Result<bool> DefaultSelection::Reaches(const Choice& choice, RowSet found, const RowSet& known) {
  for (const bool thorough : {false, true}) {
    if (HasAll(found, known)) return true;
    SPILE_ASSIGN(const Found more, Gather(choice, thorough));
    found.insert_range(more.rows);
  }
  return HasAll(found, known);
}

/// False if `test` is a bound that loses known rows when it is moved out to a default's value.
Result<bool> DefaultSelection::RunsAsRange(const Condition& test, const Choice& choice,
                                           const RowSet& known) {
  if (!AtBound(test) || sample_.size() == 0 || Evaluate(test, sample_.rows()).front()) return true;
  const auto value = CellText(*sample_.rows().GetColumnByName(test.column), 0);
  if (!value) return true;
  return Reaches(choice.With({{test.op, test.column, *value}}), {}, known);
}

}  // namespace spile::odata
