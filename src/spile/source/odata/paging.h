#pragma once

#include <set>

#include <nlohmann/json_fwd.hpp>

#include "spile/source/odata/scan.h"

namespace spile::odata {

/// Reads a scan to its end by the safest method that the service supports: by key, else by
/// overlapping offsets, else by its own next links. The replies are checked against what the
/// metadata promises. When a method fails, the next one starts over, so rows may repeat.
Result<ReadEnd> ReadPages(Scan scan, const ReadOptions& options, const PageSink& sink);

/// One call of `ReadPages`. Each method continues `from` its own kind of checkpoint, and otherwise
/// starts over.
class Pager {
 public:
  Pager(const Scan& scan, const ReadOptions& options, const PageSink& sink)
      : scan_(scan),
        options_(options),
        sink_(sink),
        page_size_(std::min(scan.first_page_size, scan.page_size)) {}

  /// Asks for the keys after the last one, which no change elsewhere in the table can disturb.
  /// False if the service does not support that.
  Result<bool> ByKey(const nlohmann::json& from);

  /// Starts each page inside the previous one. If deletes have shifted the rows so that a page
  /// starts with an unknown row, it asks again from further back. False if the service does not
  /// support offsets.
  Result<bool> ByOffset(const nlohmann::json& from);

  /// Leaves paging to the service, whose tokens may be mere offsets.
  Status ByLinks(const nlohmann::json& from, std::optional<int64_t> top);

  const ReadEnd& end() const { return end_; }

 private:
  /// Gets a page, a smaller one if that times out. Nothing if the failure of one of the first two
  /// pages may just mean that the service cannot sort or compare keys.
  Result<std::optional<Reply>> FetchPage(Options asked, int earlier_pages);

  /// Passes rows to the sink, and answers whether more are wanted.
  Result<bool> Emit(Batch rows, std::string checkpoint);

  /// Ends a read of `rows` rows that no count will check, by asking for one more row. It asks
  /// without an order, because some services lose rows when they sort.
  Status CheckForMore(int64_t rows);

  /// A busy table can gain a row between any two requests, so that no page is ever empty. A counted
  /// read stops after ten small pages in a row, and the count shows whether that was the end.
  bool OnlyInsertsRemain() const { return options_.counted && small_pages_ >= 10; }

  const Scan& scan_;
  const ReadOptions& options_;
  const PageSink& sink_;
  ReadEnd end_;
  Batch previous_;
  std::set<Int128> emitted_;  ///< Only kept under a `$top`.
  bool sorts_by_key_ = true;  ///< False once the service has refused that order.

  // The page size drops at once when a page times out, and grows again only slowly.
  int64_t page_size_;
  int64_t successes_ = 0;
  int64_t successes_to_grow_ = 1;
  int64_t largest_page_ = 0;
  int small_pages_ = 0;
};

}  // namespace spile::odata
