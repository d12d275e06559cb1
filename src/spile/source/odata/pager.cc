#include "spile/source/odata/pager.h"

#include <nlohmann/json.hpp>

#include "spile/source/odata/paging.h"

namespace spile::odata {

Result<ReadEnd> ReadPages(const Scan& scan, const ReadOptions& options, const PageSink& sink,
                          const Context& context) try {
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
      (!by_links || scan.skip > 0)) {
    SPILE_ASSIGN(ending, PageByOffset(paging, from));
    if (ending != Ending::kDone && scan.skip > 0) {
      return Fail(ErrorKind::kData, "the service does not honour the $skip of `query`");
    }
  }
  if (ending != Ending::kDone) SPILE_TRY(PageByLinks(paging, from));
  return paging.end;
} catch (const nlohmann::json::exception& error) {
  return Fail(ErrorKind::kMalformed, "a checkpoint cannot be used: {}", error.what());
}

}  // namespace spile::odata
