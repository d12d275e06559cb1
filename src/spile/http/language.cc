#include "spile/http/language.h"

#include "spile/core/text.h"
#include "spile/http/url.h"

namespace spile::http {

std::string LanguageOf(const Settings& settings) {
  Fields fields = settings.parameters;
  if (const auto url = ParseUrl(settings.url)) fields.append_range(ParseQuery(url->query));
  for (const auto& [name, value] : fields) {
    if (EqualsIgnoringCase(name, "sap-language")) return value;
  }
  return "";
}

}  // namespace spile::http
