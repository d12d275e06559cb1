#include "spile/source/odata/range_proof.h"

namespace spile::odata {
namespace {

/// Each failure may be a dump in SAP. Once a plain lower bound fails, no other range is tried.
constexpr const char* kAnyRange = "ranges of keys";
constexpr std::string_view kBetween = "between";

}  // namespace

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
    const auto verdict = prove(*sample);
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
