#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "spile/source/odata/endpoint.h"

namespace spile::odata {

/// A query in OData's terms: all that the requests of one read have in common.
struct Scan {
  const Endpoint* endpoint;
  Layout layout;
  Names selected;      ///< For `$select`.
  Names selected_key;  ///< The same, for a read of nothing but the key.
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

  /// The same rows with nothing but their key, if they have one.
  Scan KeysOnly() const;

  Key KeyOf(const Batch& rows, int64_t row) const;

  /// The `Prefer` header of a read that leaves paging to the service; may be empty.
  std::string PagePreference() const;

  /// The same with another filter.
  Scan With(std::string other_filter) const;

  /// The filter for the keys in `within`, or for those of its `columns`.
  std::string Filter(const KeyRange& within) const { return Filter(within, layout.key); }
  std::string Filter(const KeyRange& within, const Names& columns) const;

  /// Of the rows in the range, apart from `skip` and `top`. Nothing if the service gives none.
  Result<std::optional<int64_t>> Count(const Context& context) const;

  Result<Reply> Fetch(const Options& options, const FetchOptions& how,
                      const Context& context) const;

  /// The key of the row that stands `skip` rows into `within`, if there is one.
  Result<std::optional<Key>> KeyAt(const KeyRange& within, int64_t skip,
                                   const Context& context) const;
};

using Fingerprints = std::vector<uint64_t>;

/// A hash of `columns` for each row.
Fingerprints FingerprintsOf(const arrow::RecordBatch& rows, const Names& columns);

/// Whether a key can bound a range.
bool IsComparable(const Key& key);

/// Splits a scan of about `rows` rows at keys that the service itself names, so that its own order
/// decides. One slice if the service turns out not to honour ranges.
Result<std::vector<Slice>> SplitScan(const Scan& scan, int64_t rows, int wanted,
                                     const Context& context);

}  // namespace spile::odata
