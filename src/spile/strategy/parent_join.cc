#include "spile/strategy/parent_join.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/mask/masked_object.h"
#include "spile/source/key_lookup.h"
#include "spile/strategy/chooser.h"

namespace spile {
namespace {

constexpr size_t kSampledValues = 10;
constexpr int64_t kSampledRows = 50;
constexpr double kEnough = 0.5;

bool IsBlank(const Key& value) {
  return std::ranges::all_of(value,
                             [](const auto& cell) { return Trim(cell.value_or("")).empty(); });
}

/// Different values of `columns` from the first rows.
Result<std::vector<Key>> SampleValues(const Projection& projection, const Names& columns,
                                      const Context& context) {
  Query query = projection.Narrowed(columns).QueryFor();
  query.limit = kSampledRows;
  std::set<Key> values;
  int64_t rows = 0;
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    const KeyColumns cells(*page.rows, columns);
    for (int64_t row = 0; row < page.rows->num_rows() && values.size() < kSampledValues; ++row) {
      values.insert(cells.At(row));
    }
    rows += page.rows->num_rows();
    return rows < kSampledRows && values.size() < kSampledValues;
  };
  SPILE_TRY(projection.object->Read(query, {}, {}, collect, context));
  return std::vector<Key>(values.begin(), values.end());
}

/// The share of `values` that stand in `columns` of some row, counted up to a half.
Result<double> ShareFound(const Projection& projection, const Names& columns,
                          std::vector<Key> values, const Context& context) {
  std::erase_if(values, IsBlank);
  if (values.empty()) return 0;
  std::set<Key> found;
  const auto share = [&] {
    return static_cast<double>(found.size()) / static_cast<double>(values.size());
  };
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    const KeyColumns cells(*page.rows, columns);
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) found.insert(cells.At(row));
    return share() < kEnough;
  };
  SPILE_TRY(ReadByValues(*projection.object, projection.Narrowed(columns).QueryFor(), columns,
                         values, collect, context));
  return share();
}

/// Some services give items only for the headers that a filter names, so a whole read finds none.
Status CheckReallyEmpty(const ParentJoin& join, const Projection& child, const Context& context) {
  SPILE_ASSIGN(const auto theirs, SampleValues(join.parent, join.parent_columns, context));
  SPILE_ASSIGN(const double share, ShareFound(child, join.columns, theirs, context));
  if (share == 0) return {};
  SPILE_ASSIGN(const auto arrived, SampleValues(child, join.columns, context));
  if (!arrived.empty()) return {};
  return Fail(ErrorKind::kData,
              "the source gives its rows only when it is asked for some {}, so it cannot be read "
              "whole; have the service changed, or list the values in a `where`",
              Join(join.columns, ", "));
}

}  // namespace

Result<ParentJoin> ParentJoin::Open(const Watermark& watermark, const Projection& child,
                                    Source& source, const Context& context) {
  ParentJoin join{watermark.parent->name.table, *watermark.parent};
  // Items may belong to headers that the parent's own table leaves out.
  join.settings.where = {};
  join.settings.object.query.clear();
  SPILE_ASSIGN(join.parent, OpenProjection(join.settings, source, context));
  constexpr char kWhy[] =
      "a join would store its clear values; leave the parent out of `watermark`";
  SPILE_TRY(RefuseMasked(*child.object, watermark.join, kWhy));
  SPILE_TRY(RefuseMasked(*join.parent.object, watermark.parent_join, kWhy));
  auto& types = join.settings.object.types;
  bool retyped = false;
  for (size_t i = 0; i < watermark.join.size(); ++i) {
    SPILE_ASSIGN(const Column* own, FindColumn(child.description().columns, watermark.join[i]));
    if (!own->filterable) {
      return Fail(ErrorKind::kUsage, "the source cannot filter by {}; use `mode: full`", own->name);
    }
    // C4C's children name their parent's ObjectID so.
    const std::string& theirs = watermark.parent_join[i];
    const auto other = FindColumn(
        join.parent.description().columns,
        EqualsIgnoringCase(theirs, "ParentObjectID") && theirs == watermark.join[i] ? "ObjectID"
                                                                                    : theirs);
    if (!other) return WithContext(join.name, other.error());
    join.columns.push_back(own->name);
    join.parent_columns.push_back((*other)->name);
    // As a number, 0000000042 would be asked for as '42', and never found.
    if (own->type->Equals((*other)->type)) continue;
    std::erase_if(types,
                  [&](const auto& set) { return EqualsIgnoringCase(set.first, (*other)->name); });
    types[(*other)->name] = own->type;
    retyped = true;
  }
  if (retyped) {
    SPILE_ASSIGN(join.parent, OpenProjection(join.settings, source, context));
  }
  return join;
}

std::string ParentJoin::Describe() const {
  Names pairs;
  for (size_t i = 0; i < columns.size(); ++i) pairs.push_back(columns[i] + "=" + parent_columns[i]);
  std::ranges::sort(pairs);
  return Format("{} by {}", parent.description().name, Join(pairs, ", "));
}

Status ParentJoin::CheckAgainstRows(const Projection& child, const Context& context) const {
  SPILE_ASSIGN(const auto ours, SampleValues(child, columns, context));
  if (ours.empty()) return CheckReallyEmpty(*this, child, context);
  SPILE_ASSIGN(const double with_parents, ShareFound(parent, parent_columns, ours, context));
  if (with_parents >= kEnough) return {};
  // The first rows may merely have outlived their parents.
  SPILE_ASSIGN(const auto theirs, SampleValues(parent, parent_columns, context));
  Projection unfiltered = child;
  unfiltered.where = {};
  SPILE_ASSIGN(const double with_children, ShareFound(unfiltered, columns, theirs, context));
  if (with_children >= kEnough) return {};
  return Fail(
      ErrorKind::kData,
      "watermark: the join to the parent {} does not match the data, so changes would be "
      "missed: its rows have values such as {}, and the parent {}. Name the right `parent` "
      "and `join`, or use `mode: full`",
      name, DescribeKey(columns, ours.front()),
      theirs.empty() ? "has no rows" : "has " + DescribeKey(parent_columns, theirs.front()));
}

}  // namespace spile
