#include "spile/source/odata/pager.h"

#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {

Result<ReadEnd> ReadPages(Scan scan, const ReadOptions& options, const PageSink& sink,
                          const Context& context) try {
  // Some services lose rows when they sort, so the last pass does without.
  const bool unsorted = options.shortfalls > 1 && !scan.top && scan.skip == 0;
  if (unsorted) scan.order = scan.user_order;
  Paging paging(scan, options, sink, context);
  if (scan.top == 0) return paging.end;
  const auto from = nlohmann::json::parse(options.checkpoint.empty() ? "{}" : options.checkpoint);
  const bool by_links = from.contains("link") || options.shortfalls > 1;
  Ending ending = Ending::kNotHonoured;
  if (scan.by_key && scan.skip == 0 && options.shortfalls == 0 && !by_links &&
      !from.contains("offset")) {
    SPILE_ASSIGN(ending, PageByKey(paging, from));
  }
  if (ending != Ending::kDone && scan.resource().pageable && !scan.layout.key.empty() &&
      (!by_links || scan.skip > 0 || (unsorted && !from.contains("link")))) {
    SPILE_ASSIGN(ending, PageByOffset(paging, from));
    if (ending != Ending::kDone && scan.skip > 0) {
      return Fail(ErrorKind::kData, "the service does not honour the $skip of `query`");
    }
  }
  if (ending != Ending::kDone || (unsorted && options.counted))
    SPILE_TRY(PageByLinks(paging, from));
  return paging.end;
} catch (const nlohmann::json::exception& error) {
  return Fail(ErrorKind::kMalformed, "a checkpoint cannot be used: {}", error.what());
}

Result<ReadEnd> ReadParts(const Scan& scan, const Names& filters, const ReadOptions& options,
                          const PageSink& sink, const Context& context) {
  ReadEnd all;
  bool more = true;
  const PageSink pass_on = [&](Page page) -> Result<bool> {
    SPILE_ASSIGN(more, sink({std::move(page.rows)}));
    return more;
  };
  for (size_t i = 0; i < filters.size() && more; ++i) {
    SPILE_ASSIGN(const ReadEnd end, ReadPages(scan.With(filters[i]), options, pass_on, context));
    all.gapless = all.gapless && end.gapless;
    all.at_least += end.at_least;
  }
  return all;
}

}  // namespace spile::odata
