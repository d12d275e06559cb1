#include "spile/source/odata/proven_reader.h"

#include "spile/source/odata/changes.h"
#include "spile/source/odata/filter.h"
#include "spile/source/odata/hidden_rows.h"
#include "spile/source/odata/pager.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

/// SAP's own frameworks serve ODP and aggregates, where a trial would start an extraction or change
/// the rows. A function is called only as the table says.
bool IsTrusted(const Resource& resource) {
  return resource.Find(kChangeMode) != nullptr || resource.aggregates ||
         resource.kind == Resource::Kind::kFunction;
}

/// The resource as spile may try it. SEGW calls every property unfilterable until it is told
/// otherwise, whatever the code does.
Resource AsTried(Resource resource, bool c4c) {
  if (resource.v4 || c4c || IsTrusted(resource)) return resource;
  for (Property& property : resource.properties) {
    property.column.filterable = !property.converted && property.edm != Edm::kJson;
  }
  return resource;
}

Names Boundable(Names key, const Resource& resource) {
  std::erase_if(key, [&](const auto& name) { return !CanBound(*resource.Find(name)); });
  return key;
}

/// After so many shortfalls, a read does without sorting.
constexpr int kUnsortedPass = 2;
constexpr char kSortedReads[] = "sorted reads";

/// Whether the sorted rows end before their count does. It is tried twice, as rows come and go.
Result<bool> SortingLosesRows(const Scan& keys, const Context& context) {
  if (keys.order.empty() || !keys.resource().countable || !keys.resource().pageable) return false;
  for (int attempt = 0; attempt < 2; ++attempt) {
    SPILE_ASSIGN(const auto count, keys.Count(context));
    if (count.value_or(0) == 0) return false;
    const auto last = keys.KeyAt(keys.range, *count - 1, context);
    if (!last && !Declined(last.error())) return std::unexpected(last.error());
    if (!last || *last) return false;
  }
  return true;
}

}  // namespace

ProvenReader::ProvenReader(const Resource& resource, const Resource& unconverted, const Names& key,
                           bool c4c, RawQuery raw, Verdicts& verdicts, ProvenFilters::ScanFor probe)
    : trusted_(IsTrusted(resource)),
      tried_(AsTried(resource, c4c)),
      c4c_(c4c),
      raw_(std::move(raw)),
      verdicts_(verdicts),
      probe_(std::move(probe)),
      filters_(tried_, c4c, raw_, verdicts, probe_, std::bind_front(&ProvenReader::ReadAll, this)),
      cap_(trusted_ ? Names() : Boundable(key, AsTried(unconverted, c4c)), verdicts),
      search_columns_(SearchColumns(resource, tried_, key)) {}

Result<Names> ProvenReader::FiltersFor(const Condition& where, const Context& context) {
  if (!trusted_) return filters_.For(where, context);
  return Names{AllFilters({raw_.Bracketed(), ToFilter(where, tried_, c4c_).text})};
}

Result<std::optional<int64_t>> ProvenReader::Count(const Scan& scan, const Condition& where,
                                                   const Context& context) {
  SPILE_ASSIGN(const Names filters, FiltersFor(where, context));
  if (!scan.range.IsWhole()) {
    SPILE_ASSIGN(const bool ranged, RunsRanges(filters, context));
    if (!ranged) return std::nullopt;
  }
  int64_t total = 0;
  for (const std::string& filter : filters) {
    SPILE_ASSIGN(auto count, scan.With(filter).Count(context));
    if (!count) return std::nullopt;
    counts_ = true;
    if (scan.range.IsWhole() && *count - scan.skip < scan.top.value_or(INT64_MAX)) {
      SPILE_ASSIGN(const RowCap::Parts parts, Divide(filter, count, context));
      if (!parts.rows) return std::nullopt;
      count = parts.rows;
    }
    total += *count;
  }
  return total;
}

Result<std::vector<Slice>> ProvenReader::Split(const Scan& scan, const Condition& where,
                                               int64_t rows, int wanted, const Context& context) {
  SPILE_ASSIGN(const Names filters, FiltersFor(where, context));
  SPILE_ASSIGN(const bool ranged, RunsRanges(filters, context));
  if (!ranged) return std::vector<Slice>{{scan.range}};
  return SplitScan(scan.With(filters.front()), rows, wanted, context);
}

/// Whether counts and reads under `filters` may be divided at any keys.
Result<bool> ProvenReader::RunsRanges(const Names& filters, const Context& context) {
  if (filters.size() > 1 || cap_.found()) return false;
  if (trusted_) return true;
  SPILE_ASSIGN(const Scan keys, probe_({}));
  RangeProof proof(keys.With(filters.front()), verdicts_, context);
  SPILE_ASSIGN(const Verdict after, proof.After());
  if (after != Verdict::kExact) return false;
  SPILE_ASSIGN(const Verdict between, proof.Between(keys.layout.key));
  return between == Verdict::kExact;
}

Result<RowCap::Parts> ProvenReader::Divide(const std::string& filter, std::optional<int64_t> count,
                                           const Context& context) {
  SPILE_ASSIGN(const Scan keys, probe_({}));
  SPILE_ASSIGN(RowCap::Parts parts, cap_.Divide(keys.With(filter), count, context));
  if (parts.untested && count) SPILE_TRY(CheckRoundTotal(filter, *count, context));
  if (parts.filters.size() == 1 || !raw_.IsWindow()) return parts;
  return Fail(ErrorKind::kData,
              "the service caps its rows, so it cannot run the $top or $skip of `query`; without "
              "them spile reads past the cap");
}

/// Where ranges of keys tell nothing, a round total is the only sign of a cap.
Status ProvenReader::CheckRoundTotal(const std::string& filter, int64_t rows,
                                     const Context& context) {
  const std::scoped_lock lock(mutex_);
  if (trusted_ || !IsTypicalCap(rows) || searched_.contains({filter, rows})) return {};
  SPILE_ASSIGN(const Scan scan, probe_(search_columns_));
  SPILE_ASSIGN(const auto column, FindHiddenRows(scan.With(filter), rows, search_columns_, tried_,
                                                 c4c_, verdicts_, context));
  if (column) {
    return Fail(
        ErrorKind::kData,
        "the service has more rows, as a filter on {} shows, but stops at {}, as with UP TO "
        "{} ROWS in its code, and runs no ranges of keys that would reach them; have the "
        "limit lifted, or copy fewer rows at a time with `where`",
        *column, FormatCount(rows), rows);
  }
  searched_.emplace(filter, rows);
  context.progress->Note(
      Format("the service has exactly {} rows, and runs no filter that would show whether it stops "
             "there, as with UP TO {} ROWS in its code; compare that number with SAP",
             FormatCount(rows), rows));
  return {};
}

Status ProvenReader::ReadAll(const Scan& scan, const PageSink& sink, const Context& context) {
  std::optional<int64_t> count;
  if (scan.resource().countable) {
    SPILE_ASSIGN(count, scan.Count(context));
  }
  if (count) SPILE_TRY(Divide(scan.filter, count, context));
  for (const int shortfalls : {0, kUnsortedPass}) {
    const ReadOptions options{.shortfalls = shortfalls, .counted = count.has_value()};
    SPILE_TRY(ReadUnder({scan.filter}, scan, {}, options, sink, context));
  }
  return {};
}

Result<ReadEnd> ProvenReader::Read(Scan scan, const Query& query, ReadOptions options,
                                   const PageSink& sink, const Context& context) {
  SPILE_ASSIGN(const Names filters, FiltersFor(query.where, context));
  // In a table that is changing, new rows can make up the count of a pass that loses some. So what
  // one shortfall shows of sorting holds for later passes and runs.
  if (options.shortfalls == 1 && options.checkpoint.empty() && !trusted_) {
    SPILE_ASSIGN(const bool loses,
                 SortingLosesRows(scan.With(filters.front()).KeysOnly(), context));
    if (loses) verdicts_.Set(kSortedReads, Verdict::kWrong);
  }
  if (query.order.empty() && verdicts_.Find(kSortedReads) == Verdict::kWrong) {
    options.shortfalls = kUnsortedPass;
  }
  return ReadUnder(filters, std::move(scan), query, std::move(options), sink, context);
}

Result<ReadEnd> ProvenReader::ReadUnder(const Names& filters, Scan scan, const Query& query,
                                        ReadOptions options, const PageSink& sink,
                                        const Context& context) {
  const bool from_start = options.checkpoint.empty() && scan.range.IsWhole();
  if (scan.by_key && !query.limit && !trusted_) {
    SPILE_ASSIGN(const Scan keys, probe_({}));
    SPILE_ASSIGN(const Verdict after,
                 RangeProof(keys.With(filters.front()), verdicts_, context).After());
    scan.by_key = LosesNothing(after);
  }
  // Counting finds a cap. Without a count, pages by key get past it.
  const bool may_be_capped = cap_.found() || !(options.counted || counts_ || scan.by_key);
  Names parts;
  bool untested = false;
  std::optional<int64_t> at_least;
  for (const std::string& filter : filters) {
    RowCap::Parts divided{{filter}};
    if (may_be_capped && from_start && !query.limit && !raw_.top) {
      SPILE_ASSIGN(divided, Divide(filter, std::nullopt, context));
    }
    untested = divided.untested;
    parts.append_range(divided.filters);
    if (divided.rows) at_least = at_least.value_or(0) + *divided.rows;
  }
  const PageSink witness = [&](Page page) {
    ShapeProof::Witness(*page.rows, verdicts_);
    return sink(std::move(page));
  };
  if (parts.size() == 1) {
    SPILE_ASSIGN(ReadEnd end, ReadPages(scan.With(parts.front()), options, witness, context));
    if (untested) SPILE_TRY(CheckRoundTotal(parts.front(), end.at_least, context));
    return end;
  }
  if (!query.order.empty() || !options.checkpoint.empty()) {
    return Fail(
        ErrorKind::kRefused,
        "the service gives these rows only in parts, so it can neither sort nor resume them");
  }
  const bool counted = std::exchange(options.counted, options.counted || at_least);
  SPILE_ASSIGN(ReadEnd end, ReadParts(scan, parts, options, witness, context));
  if (!counted) end.at_least = at_least.value_or(end.at_least);
  return end;
}

}  // namespace spile::odata
