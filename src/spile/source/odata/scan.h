#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "spile/source/odata/endpoint.h"
#include "spile/source/odata/raw_query.h"
#include "spile/storage/storage.h"

namespace spile::odata {

/// How a service was found to answer one kind of request.
enum class Verdict {
  kUnproven,  ///< Its rows allowed no proof.
  kWrong,     ///< It leaves rows out, or fails.
  kSuperset,  ///< It sends the rows asked for, and others.
  kExact,
};

inline bool LosesNothing(Verdict verdict) { return verdict >= Verdict::kSuperset; }

/// The verdicts on one resource, by name. They are cached in the project's state for a while, so
/// their names must not change. Losing one only repeats its proof. Thread-safe.
class Verdicts {
 public:
  /// `subject` identifies the resource. Only its hash is stored.
  Verdicts(const std::string& state_folder, const std::string& subject);

  std::optional<Verdict> Find(const std::string& name) const;
  void Set(const std::string& name, Verdict verdict);

  /// Calls `prove` unless the verdict is known. Proofs run one at a time.
  Result<Verdict> GetOrProve(const std::string& name,
                             const std::function<Result<Verdict>()>& prove);

 private:
  std::shared_ptr<Storage> storage_;  ///< Null without a state folder.
  std::string file_;
  std::recursive_mutex proving_;
  mutable std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;
};

/// A resource with one table's settings applied. All reads of the table share it.
struct BoundResource {
  Resource resource;

  /// The resource as proofs see it. Converted columns keep the service's types, because their
  /// values are sent back to it. A column is filterable if a filter on it may be tried.
  Resource probed;

  Names key;
  RawQuery raw;
  int64_t max_page_size;
  Result<std::unique_ptr<Endpoint>> endpoint;  ///< Without it, the resource can only be described.
  mutable Verdicts verdicts;

  bool CanPageByKey() const;
  bool HasKeyRanges() const { return CanPageByKey() && !raw.IsWindow() && raw.order.empty(); }
};

/// A query in OData's terms: all that the requests of one read have in common.
struct Scan {
  /// The scan has no filter yet. It must not outlive `bound` or `context`.
  static Result<Scan> Of(const BoundResource& bound, const Query& query, const Context& context);

  const BoundResource* bound;
  const Context* context;
  Layout layout;
  Names selected;      ///< For `$select`.
  std::string filter;  ///< Without the range.
  KeyRange range;
  std::string user_order;
  std::string order;    ///< The user's order, then the key as far as it can be sorted.
  bool by_key = false;  ///< The order is the key's, and the key can be compared in a filter.
  int64_t skip = 0;
  std::optional<int64_t> top;
  int64_t page_size = 0;
  int64_t first_page_size = 0;

  const Resource& resource() const { return *layout.resource; }
  const Endpoint& endpoint() const { return **bound->endpoint; }
  Verdicts& verdicts() const { return bound->verdicts; }

  /// The same rows with nothing but their key, if they have one.
  Scan KeysOnly() const;

  /// A scan for proofs, of the key and `columns`. It keeps the filter, but no range, order or
  /// window.
  Scan Probe(Names columns = {}) const;

  /// The same scan with another filter.
  Scan With(std::string other_filter) const;

  /// The same scan with as much of `condition` added to the filter as may be tried.
  Scan Where(const Condition& condition) const;

  /// The filter for the keys in `within`, or for those of its `columns`.
  std::string Filter(const KeyRange& within) const { return Filter(within, layout.key); }
  std::string Filter(const KeyRange& within, const Names& columns) const;

  std::string Target(const Options& options) const {
    return endpoint().Target(resource(), selected, options);
  }

  /// The `Prefer` header of a read that leaves paging to the service; may be empty.
  std::string PagePreference() const;

  /// Counts the rows in the range, ignoring `skip` and `top`. Nothing if the service gives no
  /// count.
  Result<std::optional<int64_t>> Count() const;

  /// The rows in the range, if a count shows that one page of at most `max_rows` holds them all.
  /// Otherwise null.
  Result<Batch> OnlyPage(int64_t max_rows) const;

  /// The key of the row that stands `offset` rows into `within`, if there is one.
  Result<std::optional<Key>> KeyAt(const KeyRange& within, int64_t offset) const;
};

using Hashes = std::vector<uint64_t>;

/// A hash of `columns` for each row, or of all its columns if `columns` is empty.
Hashes HashRows(const arrow::RecordBatch& rows, const Names& columns = {});

/// Whether a key can bound a range.
inline bool IsComparable(const Key& key) {
  return !std::ranges::contains(key, std::optional<std::string>());
}

/// Reads a scan to its end by the safest method that the service supports: by key, else by
/// overlapping offsets, else by its own next links. The replies are checked against what the
/// metadata promises. When a method fails, the next one starts over, so rows may repeat.
Result<ReadEnd> ReadPages(Scan scan, const ReadOptions& options, const PageSink& sink);

}  // namespace spile::odata
