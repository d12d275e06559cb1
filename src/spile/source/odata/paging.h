#pragma once

#include <set>

#include <nlohmann/json_fwd.hpp>

#include "spile/source/odata/page_size.h"
#include "spile/source/odata/scan.h"

namespace spile::odata {

/// One read of a scan: what the ways of paging learn of the service, and where their rows go.
class Paging {
 public:
  Paging(const Scan& scan, const ReadOptions& options, const PageSink& sink, const Context& context)
      : scan(scan),
        options(options),
        context(context),
        sink_(sink),
        size_(scan.first_page_size, scan.page_size) {}

  /// Gets a page of the present size, or a smaller one if that is too large.
  Result<Reply> FetchPage(Options asked);

  /// Whether an early failure may just mean that the service cannot sort or compare keys.
  bool RulesOutWay(const Error& error, int earlier_pages);

  /// Hands rows on, and answers whether more are wanted.
  Result<bool> Emit(Batch rows, std::string checkpoint);

  /// Ends a read of `rows` rows. Where no count will check that, asks whether the service has one
  /// more, without sorting, at which some services lose rows.
  Status LookBeyond(int64_t rows);

  /// A busy table can gain a row between any two requests, so that no page is ever empty. After a
  /// run of small pages, the count is left to say whether that was the end.
  bool ChasesInserts() const { return options.counted && trickles_ >= 10; }

  int64_t page_rows() const { return size_.rows(); }
  int64_t largest_page() const { return largest_page_; }

  /// The scan's order, less the key if the service refused that.
  const std::string& order() const { return ordered_ ? scan.order : scan.user_order; }

  const Scan& scan;
  const ReadOptions& options;
  const Context& context;
  ReadEnd end;

 private:
  const PageSink& sink_;
  PageSize size_;
  Batch like_;
  int64_t largest_page_ = 0;
  int trickles_ = 0;  ///< Small pages in a row.
  bool ordered_ = true;
  std::set<Int128> emitted_;
};

/// How one way of paging ended.
enum class Ending { kDone, kNotHonoured };

// Each way carries on `from` a checkpoint of its own, and otherwise starts over.

/// Asks for the keys after the last one, which no change elsewhere in the table can disturb.
Result<Ending> PageByKey(Paging& paging, const nlohmann::json& from);

/// Starts each page inside the previous one. If deletes have moved the seam out of reach, the page
/// starts with an unknown row, and is asked for again from further back.
Result<Ending> PageByOffset(Paging& paging, const nlohmann::json& from);

/// Leaves paging to the service, whose tokens may be mere offsets.
Status PageByLinks(Paging& paging, const nlohmann::json& from);

}  // namespace spile::odata
