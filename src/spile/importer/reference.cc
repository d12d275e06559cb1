#include "spile/importer/reference.h"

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

void FollowService(const Value& dataset, const Scope& scope, const Bundle& bundle, Session& session,
                   Names& notes, End& end) {
  if (const Value& within = dataset["linkedService"]; within.Has("properties")) {
    const Resource resource{{}, within["name"].text, within["properties"]};
    end.service = ReadService(resource, {}, scope, session, notes);
    return;
  }
  const Value reference = Resolve(dataset["linkedServiceName"], scope, session, notes);
  const std::string& name = reference["referenceName"].text;
  if (name.empty() || HasUnknowns(name)) {
    // A gallery template and a Fabric item leave their connections to whoever installs them.
    end.service.name = name.empty() ? end.type : session.unknowns.In(name).front()->label;
    end.service.identity = name + dataset["externalReferences"]["connection"].text;
    return;
  }
  if (const auto found = bundle.Find(Resource::Kind::kLinkedService, reference)) {
    end.service = ReadService(**found, reference["parameters"], scope, session, notes);
  } else {
    end.service = {.name = name, .identity = name};
    end.dangling = found.error();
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

End FollowEnd(const Value& settings, const Value& reference, const Scope& scope,
              const Bundle& bundle, Session& session, Names& notes) {
  const Value resolved = Resolve(reference, scope, session, notes);
  End end{.name = resolved["referenceName"].text,
          .activity = Options(Resolve(settings, scope, session, notes))};
  end.activity.Take("datasetSettings");
  Resource dataset{{}, settings["type"].text, settings["datasetSettings"]};
  if (dataset.properties.IsBlank() && !reference.Has("referenceName")) {
    dataset.properties = reference;
  }
  if (reference.Has("referenceName")) {
    const auto found = bundle.Find(Resource::Kind::kDataset, resolved);
    if (!found) {
      end.dangling = found.error();
      return end;
    }
    dataset = **found;
  } else if (dataset.properties.IsBlank()) {
    end.name = settings["type"].text;
    end.dangling = Error{ErrorKind::kNotFound, settings.Place() + ": no dataset is named"};
    return end;
  }
  const Scope own =
      With(scope, "dataset", BindParameters(dataset, resolved["parameters"], session));
  end.name = dataset.name;
  end.type = dataset.properties["type"].text;
  end.dataset = Options(Resolve(dataset.properties["typeProperties"], own, session, notes));
  FollowService(dataset.properties, own, bundle, session, notes, end);
  return end;
}

}  // namespace spile::importer
