#include "spile/importer/datasets.h"

namespace spile::importer {
namespace {

/// `outer`, and a function called `name` that gives `value`.
Scope With(const Scope& outer, std::string name, Value value) {
  return [outer, name = std::move(name), value = std::move(value)](
             const std::string& called, std::span<const Value> arguments) {
    return called == name ? std::optional(value) : outer(called, arguments);
  };
}

Service ReadService(const Resource& resource, const Value& parameters, const Scope& scope,
                    Session& session, Names& notes) {
  const Scope own = With(scope, "linkedservice", BindParameters(resource, parameters, session));
  const Value settings = Resolve(resource.properties["typeProperties"], own, session, notes);
  std::vector<Value> options(settings.items().begin(), settings.items().end());
  options.push_back(resource.properties["connectVia"]);
  return {resource.name, resource.properties["type"].text, Options(Value::Map(std::move(options))),
          resource.properties.Place() + resource.name};
}

void ResolveService(const Value& definition, const Scope& scope, const Bundle& bundle,
                    Session& session, Names& notes, Dataset& dataset) {
  if (const Value& within = definition["linkedService"]; within.Has("properties")) {
    const Resource resource{{}, within["name"].text, within["properties"]};
    dataset.service = ReadService(resource, {}, scope, session, notes);
    return;
  }
  const Value reference = Resolve(definition["linkedServiceName"], scope, session, notes);
  const std::string& name = reference["referenceName"].text;
  if (name.empty() || HasUnknowns(name)) {
    // A gallery template and a Fabric item leave their connections to whoever installs them.
    dataset.service.name = name.empty() ? dataset.type : session.unknowns.In(name).front()->label;
    dataset.service.identity = name + definition["externalReferences"]["connection"].text;
    return;
  }
  if (const auto found = bundle.Find(Resource::Kind::kLinkedService, reference)) {
    dataset.service = ReadService(**found, reference["parameters"], scope, session, notes);
  } else {
    dataset.service = {.name = name, .identity = name};
    dataset.dangling = found.error();
  }
}

}  // namespace

Value BindParameters(const Resource& owner, const Value& given, Session& session) {
  std::vector<Value> values;
  for (const Value& declaration : owner.properties["parameters"].items()) {
    const bool secure = Lower(declaration["type"].text).starts_with("secure");
    session.Spend(declaration.weight + std::ssize(given.items()), declaration);
    values.push_back(given.Has(declaration.key) && !secure
                         ? given[declaration.key].Named(declaration.key)
                         : session.Parameter(declaration, declaration["defaultValue"], owner.name));
  }
  return Value::Map(std::move(values));
}

Dataset ResolveDataset(const Value& settings, const Value& reference, const Scope& scope,
                       const Bundle& bundle, Session& session, Names& notes) {
  const Value resolved = Resolve(reference, scope, session, notes);
  Dataset dataset{.name = resolved["referenceName"].text,
                  .activity = Options(Resolve(settings, scope, session, notes))};
  dataset.activity.Take("datasetSettings");
  Resource definition{{}, settings["type"].text, settings["datasetSettings"]};
  if (definition.properties.IsBlank() && !reference.Has("referenceName")) {
    definition.properties = reference;
  }
  if (reference.Has("referenceName")) {
    const auto found = bundle.Find(Resource::Kind::kDataset, resolved);
    if (!found) {
      dataset.dangling = found.error();
      return dataset;
    }
    definition = **found;
  } else if (definition.properties.IsBlank()) {
    dataset.name = settings["type"].text;
    dataset.dangling = Error{ErrorKind::kNotFound, settings.Place() + ": no dataset is named"};
    return dataset;
  }
  const Scope own =
      With(scope, "dataset", BindParameters(definition, resolved["parameters"], session));
  dataset.name = definition.name;
  dataset.type = definition.properties["type"].text;
  dataset.options = Options(Resolve(definition.properties["typeProperties"], own, session, notes));
  ResolveService(definition.properties, own, bundle, session, notes, dataset);
  return dataset;
}

}  // namespace spile::importer
