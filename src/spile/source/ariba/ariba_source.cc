#include "spile/source/ariba/ariba_source.h"

#include "spile/http/url.h"
#include "spile/source/ariba/view.h"
#include "spile/source/refusal.h"

namespace spile::ariba {
namespace {

class AribaSource final : public Source {
 public:
  explicit AribaSource(std::shared_ptr<Api> api) : api_(std::move(api)) {}

  std::string Identity() const override {
    const Settings& settings = api_->settings();
    return Format("{} realm {}{}", http::ParseUrl(settings.http.url)->origin, settings.realm,
                  settings.sandbox ? " (sandbox)" : "");
  }

  int Connections() const override { return api_->settings().http.connections; }
  std::string Timezone() const override { return "UTC"; }
  std::optional<Micros> Clock() const override { return api_->client().ServerTime(); }

  Status Check(const CheckSink& passed, const Context& context) override {
    SPILE_TRY(api_->client().CheckRoute(passed, context));
    const auto views = api_->Templates(context);
    if (!views) {
      Error error = views.error();
      if (MayBeUnknown(error)) error.message += "; check realm, api_key, api and environment";
      return WithContext(error.kind == ErrorKind::kLogonRejected ? "logon" : "templates", error);
    }
    passed("logon", "accepted");
    passed("templates", Format("{} in realm {}", views->size(), api_->settings().realm));
    return {};
  }

  Result<std::vector<Listing>> List(std::string_view pattern, const Context& context) override {
    SPILE_ASSIGN(const auto views, api_->Templates(context));
    std::vector<Listing> listings;
    for (const ViewTemplate& view : views) {
      if (MatchesSearch(pattern, view.name) || MatchesSearch(pattern, view.document_type)) {
        listings.push_back({view.name, "view template", view.document_type});
      }
    }
    return listings;
  }

  Result<std::shared_ptr<SourceObject>> Open(const ObjectSettings& settings,
                                             const Context& context) override {
    return OpenView(api_, settings, context).transform(MakeViewObject);
  }

 private:
  std::shared_ptr<Api> api_;
};

}  // namespace

Result<std::shared_ptr<Source>> MakeSource(Settings settings) {
  SPILE_ASSIGN(auto api, Api::Make(std::move(settings)));
  return std::make_shared<AribaSource>(std::move(api));
}

}  // namespace spile::ariba
