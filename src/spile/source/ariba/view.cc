#include "spile/source/ariba/view.h"

#include "spile/source/refusal.h"

namespace spile::ariba {
namespace {

Names NotesOn(const View& view, const ViewTemplate& stored) {
  Names notes;
  if (view.time) {
    notes.push_back(Format("`from` and `to` bound {}, through the filters {} ({}) and {} ({})",
                           view.time->lower.field, view.time->lower.name, view.time->lower.op,
                           view.time->upper.name, view.time->upper.op));
  } else {
    notes.emplace_back("it has no date filters, so it is always read whole");
  }
  for (const Filter& filter : stored.filters) {
    if (filter.preset.empty() || (view.time && filter.field == view.time->lower.field)) continue;
    notes.push_back(Format("the template gives only records with {} {} {}", filter.field, filter.op,
                           Abbreviate(filter.preset)));
  }
  if (!view.layout.unselected_key.empty()) {
    notes.push_back(Format("it has no key, because the template does not select {}",
                           Join(view.layout.unselected_key, ", ")));
  }
  return notes;
}

Result<ViewTemplate> FindTemplate(Api& api, const std::string& name, const Context& context) {
  auto view = api.Template(name, context);
  if (view || !MayBeUnknown(view.error())) return view;
  SPILE_ASSIGN(const auto views, api.Templates(context));
  Names names;
  for (const ViewTemplate& other : views) names.push_back(other.name);
  if (Contains(names, name)) return view;
  return Fail(ErrorKind::kNotFound, "the realm has no view template {}{}", Abbreviate(name),
              DidYouMean(name, names));
}

/// Reads a template's schema. A list of dimension keys is typed by the dimension's own.
Result<Shape> ReadShape(Api& api, const std::string& view, const FieldList& fields,
                        TypeMapping mapping, const Context& context) {
  SPILE_ASSIGN(const std::string schema, api.ViewSchema(view, context));
  return ParseShape(schema, mapping, [&](const std::string& list) -> Result<std::string> {
    const auto type = fields.types.find(list + "." + Split(list, '.').back());
    if (type == fields.types.end()) return "";
    const std::string plain = Lower(type->second);
    if (Contains(Names{"string", "number", "boolean", "date"}, plain)) {
      return Format(R"({{"type": "{}"}})", plain);
    }
    return api.DocumentSchema(type->second, context);
  });
}

}  // namespace

Result<View> OpenView(std::shared_ptr<Api> api, const ObjectSettings& settings,
                      const Context& context) {
  if (!settings.parameters.empty()) {
    return Fail(ErrorKind::kUsage, "a view template takes no parameters");
  }
  SPILE_ASSIGN(const ViewTemplate stored, FindTemplate(*api, settings.name, context));
  SPILE_ASSIGN(const FieldList fields, api->Fields(stored, context));
  SPILE_ASSIGN(Shape shape, ReadShape(*api, stored.name, fields, settings.type_mapping, context));
  const bool analytical = api->settings().reporting == Reporting::kAnalytics;
  View view{.api = std::move(api),
            .time = TimeFilter::Find(stored.filters),
            .from = settings.from,
            .to = settings.to};
  SPILE_ASSIGN(view.layout, MakeLayout(std::move(shape), fields.key, settings));
  if (!view.time && (settings.from || settings.to)) {
    return Fail(ErrorKind::kUsage, "{} has no date filters, so it takes neither `from` nor `to`",
                stored.name);
  }
  view.description = {
      .name = stored.name,
      .label = stored.document_type,
      .interface = analytical ? "Ariba Analytical Reporting" : "Ariba Operational Reporting",
      .columns = view.layout.columns,
      .key = view.layout.key,
      .capabilities = {.count = true,
                       .changes = view.time && view.time->FollowsUpdates(),
                       .costs_quota = true,
                       .serial_slices = true,
                       .checks_totals = true,
                       .rescues_any_value = true},
      .notes = NotesOn(view, stored)};
  return view;
}

}  // namespace spile::ariba
