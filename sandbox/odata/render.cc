#include "sandbox/odata/render.h"

#include "sandbox/base/text.h"
#include "sandbox/odata/error.h"

namespace sandbox::odata {

Response RenderPage(const Call& call, const Page& page) {
  Response response = WantsJson(call.request) ? RenderJson(call, page) : RenderAtom(call, page);
  response.rows = page.records.size() + page.prerendered_rows;
  response.table = page.set->name;
  response.usage.cells = response.rows * page.columns.size();
  if (!page.preferences.empty()) {
    response.headers.emplace_back("Preference-Applied", Join(page.preferences, ","));
  }
  return response;
}

}  // namespace sandbox::odata
