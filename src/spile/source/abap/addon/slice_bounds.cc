#include "spile/source/abap/addon/slice_bounds.h"

#include <algorithm>
#include <ranges>

namespace spile::abap {
namespace {

/// The keys of so many pages are read faster than they are counted in groups.
constexpr int64_t kMaxUngroupedPages = 5;

/// A column with more values than this is divided into intervals.
constexpr int kMaxGroups = 200;
constexpr int64_t kMinIntervals = 4;
constexpr int64_t kMaxIntervals = 16;

/// Rows that follow each other in key order. They begin at about `start`.
struct Piece {
  StoredKey start;
  int64_t rows = 0;
};

/// The rows whose key begins with `prefix`. If `from` and `to` are set, the next key column lies
/// from one up to before the other.
struct Branch {
  StoredKey prefix;
  int64_t rows = 0;
  std::optional<std::string> from;
  std::optional<std::string> to;

  Branch Below(std::string value, int64_t count) const {
    Branch below{prefix, count};
    below.prefix.push_back(std::move(value));
    return below;
  }
};

std::optional<int64_t> DocumentNumber(const Field& field, const std::string& value) {
  const StorageType storage = field.storage();
  if (storage != StorageType::kText && storage != StorageType::kDigits) return std::nullopt;
  return std::ranges::all_of(value, IsDigit) ? ParseInteger(value) : std::nullopt;
}

/// Divides a table into pieces of at most about `grain` rows, by descending into its key. Values
/// come from the database in its own order, so the pieces ascend whatever that order is.
class GroupedCounts {
 public:
  GroupedCounts(AddonClient& addon, const Scan& scan, int64_t grain, const Context& context)
      : addon_(addon), scan_(scan), grain_(grain), context_(context) {}

  Result<std::vector<Piece>> Divide(int64_t rows) {
    SPILE_TRY(ByGroups({.rows = rows}));
    return std::move(pieces_);
  }

 private:
  /// For a column such as a company code or a year.
  Status ByGroups(const Branch& branch) {
    if (branch.rows <= grain_ || branch.prefix.size() == scan_.key.size()) {
      pieces_.push_back({PadKey(branch.prefix, scan_.key), branch.rows});
      return {};
    }
    Request request = RequestFor("groups", branch);
    request.Add("limit", {std::to_string(kMaxGroups)});
    SPILE_ASSIGN(Reply reply, addon_.Ask(request, context_));
    if (reply.more()) return ByExtent(branch);
    for (const auto line : reply.Lines("group")) {
      const Names group = FieldTexts(line, 2);
      SPILE_TRY(ByGroups(branch.Below(group[0], ParseInteger(group[1]).value_or(0))));
    }
    return {};
  }

  /// For a column such as a document number. Each extent skips the gaps between number ranges.
  Status ByExtent(const Branch& branch) {
    SPILE_ASSIGN(Reply reply, addon_.Ask(RequestFor("extent", branch), context_));
    const Names extent = reply.First("extent", 2);
    const int64_t rows = reply.count();
    if (rows == 0) return {};
    if (extent.empty()) return MalformedReply("lacks the extent");
    if (rows <= grain_ || extent[0] == extent[1]) return ByGroups(branch.Below(extent[0], rows));

    const Field& field = *scan_.key[branch.prefix.size()];
    const auto least = DocumentNumber(field, extent[0]);
    const auto greatest = DocumentNumber(field, extent[1]);
    const bool inside = extent[0] >= branch.from && (!branch.to || extent[1] < branch.to);
    if (!least || greatest <= least || extent[0].size() != extent[1].size() || !inside) {
      return ByKeys(branch, extent[0]);
    }
    const int64_t intervals = std::clamp(rows / grain_ + 1, kMinIntervals, kMaxIntervals);
    const int64_t width = (*greatest - *least) / intervals + 1;
    Branch interval = branch;
    for (int64_t start = *least; *greatest - start >= width; start += width) {
      interval.to = Format("{:0{}}", start + width, extent[0].size());
      SPILE_TRY(ByExtent(interval));
      interval.from = interval.to;
    }
    interval.to = branch.to;
    return ByExtent(interval);
  }

  /// For values with no arithmetic, such as names and GUIDs.
  Status ByKeys(const Branch& branch, const std::string& least) {
    pieces_.push_back({PadKey(branch.Below(least, 0).prefix, scan_.key)});
    for (Scan rest = ScanOf(branch);;) {
      SPILE_ASSIGN(const Window window, addon_.FirstWindow(rest, grain_, context_));
      pieces_.back().rows = window.rows;
      if (!window.last) return {};
      rest.after = window.last;
      pieces_.push_back({*window.last});
    }
  }

  Scan ScanOf(const Branch& branch) const {
    using enum Condition::Op;
    std::vector<Condition> conjuncts = {scan_.where};
    for (size_t i = 0; i < branch.prefix.size(); ++i) {
      conjuncts.push_back({kEqual, scan_.key[i]->name, branch.prefix[i]});
    }
    const std::string& column = scan_.key[branch.prefix.size()]->name;
    if (branch.from) conjuncts.push_back({kGreaterEqual, column, *branch.from});
    if (branch.to) conjuncts.push_back({kLess, column, *branch.to});
    Scan scan = scan_;
    scan.where = AllOf(std::move(conjuncts));
    return scan;
  }

  Request RequestFor(std::string_view operation, const Branch& branch) const {
    Request request = addon_.RequestFor(operation, ScanOf(branch));
    request.Add("column", {scan_.key[branch.prefix.size()]->name});
    return request;
  }

  AddonClient& addon_;
  const Scan& scan_;
  const int64_t grain_;
  const Context& context_;
  std::vector<Piece> pieces_;
};

/// Cuts at the starts of pieces, as near as they allow to where equal slices would end.
std::vector<StoredKey> BoundsBetween(const std::vector<Piece>& pieces, int64_t wanted) {
  int64_t total = 0;
  for (const Piece& piece : pieces) total += piece.rows;
  std::vector<StoredKey> bounds;
  int64_t before = 0;
  for (const Piece& piece : pieces) {
    const int64_t slices = std::ssize(bounds) + 1;
    if (before > 0 && slices < wanted && before + piece.rows / 2 >= total / wanted * slices) {
      bounds.push_back(piece.start);
    }
    before += piece.rows;
  }
  return bounds;
}

/// Grouping passes over the rows a few times, which is cheap only within the primary index.
bool SuitsGroupedCounts(const AddonClient& addon, const Scan& scan, int64_t rows) {
  return addon.Can("groups") && scan.definition->kind == "table" && !scan.after && !scan.up_to &&
         rows > kMaxUngroupedPages * scan.max_page_rows && !addon.LimitsOf(scan).window_rows &&
         WithKeyConditions(scan, scan.key).where == scan.where;
}

}  // namespace

Result<std::vector<StoredKey>> SliceBounds(AddonClient& addon, const Scan& scan, int64_t rows,
                                           int64_t wanted, const Context& context) {
  const int64_t step = std::max<int64_t>((rows + wanted - 1) / wanted, 1);
  if (wanted > 1 && SuitsGroupedCounts(addon, scan, rows)) {
    const auto pieces = GroupedCounts(addon, scan, step / 3 + 1, context).Divide(rows);
    if (pieces) return BoundsBetween(*pieces, wanted);
    // A group can take too long, or have more rows than the database's count can hold.
    const ErrorKind kind = pieces.error().kind;
    if (kind != ErrorKind::kTooLarge && kind != ErrorKind::kRefused) {
      return std::unexpected(pieces.error());
    }
  }
  return BoundsByKeys(addon, scan, step, wanted - 1, context);
}

Result<std::vector<StoredKey>> BoundsByKeys(AddonClient& addon, const Scan& scan, int64_t step,
                                            int64_t most, const Context& context) {
  std::vector<StoredKey> bounds;
  Scan rest = scan;
  for (int64_t missing = step; std::ssize(bounds) < most;) {
    SPILE_ASSIGN(const Window window, addon.FirstWindow(rest, missing, context));
    if (!window.last) break;
    rest.after = window.last;
    missing -= window.rows;
    // A window ends before rows that share a key, so it may fall a little short.
    if (missing <= step / 10) {
      bounds.push_back(*window.last);
      missing = step;
    }
  }
  return bounds;
}

StoredKey PadKey(StoredKey values, std::span<const Field* const> key) {
  for (const Field* field : key | std::views::drop(values.size())) {
    switch (field->storage()) {
      case StorageType::kText:
      case StorageType::kString:
      case StorageType::kUtcLong:
        values.emplace_back();
        break;
      case StorageType::kDigits:
      case StorageType::kDate:
      case StorageType::kTime:
        values.emplace_back(field->length, '0');
        break;
      case StorageType::kBytes:
        values.emplace_back(2 * field->length, '0');
        break;
      default:
        values.emplace_back("0");
    }
  }
  return values;
}

}  // namespace spile::abap
