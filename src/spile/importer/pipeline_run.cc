#include <algorithm>
#include <cctype>

#include "spile/importer/pipelines.h"

namespace spile::importer {
namespace {

Value RunTime(Session& session, std::string name) {
  return Value::Text(session.unknowns.RunTime()).Named(std::move(name));
}

/// The global parameters that `pipeline` uses. An export often lacks their values.
Value GlobalsOf(const Resource& pipeline, const Bundle& bundle, Session& session) {
  constexpr std::string_view kUse = "globalparameters.";
  const std::string text = pipeline.properties.ToText();
  const std::string lower = Lower(text);
  std::set<std::string> names;
  for (size_t at = lower.find(kUse); at != std::string::npos; at = lower.find(kUse, at + 1)) {
    const auto first = text.begin() + static_cast<ptrdiff_t>(at + kUse.size());
    names.emplace(first, std::find_if(first, text.end(), [](unsigned char c) {
                    return std::isalnum(c) == 0 && c != '_';
                  }));
  }
  const auto factories = bundle.All(Resource::Kind::kFactory);
  std::vector<Value> values;
  for (const std::string& name : names) {
    Value declaration = Value().Named(name);
    for (const Resource* factory : factories) {
      const Value& defined = factory->properties["globalParameters"][name];
      if (defined.IsBlank()) continue;
      if (!declaration.IsBlank() && declaration.ToText() != defined.ToText()) {
        // The export's factories disagree, so the user must give the value.
        declaration = Value::Map({defined["type"]}).Named(name);
        break;
      }
      declaration = defined;
    }
    values.push_back(session.Parameter(declaration, declaration["value"], ""));
  }
  return Value::Map(std::move(values));
}

}  // namespace

PipelineRun::PipelineRun(const Resource& pipeline, const Value& parameters, const Bundle& bundle,
                         Session& session)
    : pipeline_(pipeline), session_(session) {
  std::vector<Value> members = {parameters.Named("parameters"),
                                GlobalsOf(pipeline, bundle, session).Named("globalParameters"),
                                Value::Text(pipeline.name).Named("Pipeline"),
                                RunTime(session, "TriggerTime")};
  for (const char* name :
       {"RunId", "GroupId", "DataFactory", "TriggerId", "TriggerName", "TriggerType"}) {
    members.push_back(session.Opaque(Format("the run's {}", name)).Named(name));
  }
  system_ = Value::Map(std::move(members));
  for (const Value& variable : pipeline.properties["variables"].items()) {
    const Value& type = variable["type"];
    SetVariable(variable.key, variable.Has("defaultValue") ? variable["defaultValue"]
                              : type.Is("Array")           ? Value::List({})
                              : type.Is("Boolean")         ? Value::Boolean(false)
                                                           : Value::Text(""));
  }
}

Scope PipelineRun::scope() {
  return [this](const std::string& name, std::span<const Value> arguments) -> std::optional<Value> {
    if (name == "pipeline") return system_;
    if (name == "trigger") return TriggerValues(session_);
    if (name == "item" && item.kind != Value::Kind::kNull) return item;
    if (name == "variables" && arguments.size() == 1) return Variable(arguments[0].text);
    if (name == "activity" && arguments.size() == 1) return Activity(arguments[0].text);
    return std::nullopt;
  };
}

Value PipelineRun::Variable(const std::string& name) {
  if (const auto found = variables_.find(Lower(name)); found != variables_.end())
    return found->second;
  return session_.Opaque(Format("the variable '{}', which {} does not define", Abbreviate(name),
                                pipeline_.properties.Place()));
}

Value PipelineRun::Activity(const std::string& name) {
  const auto found = outputs_.find(Lower(name));
  if (found != outputs_.end()) return Value::Map({found->second.Named("output")});
  return session_.Opaque(
      Format("the output of '{}', which is not a Lookup that runs before it in {}",
             Abbreviate(name), pipeline_.properties.Place()));
}

Value TriggerValues(Session& session) {
  const std::string start =
      session.unknowns.Add({Unknown::Kind::kWindowStart, "its trigger's window", "time"});
  const Value window =
      Value::Map({Value::Text(start).Named("windowStartTime"), RunTime(session, "windowEndTime")});
  return Value::Map(
      {RunTime(session, "scheduledTime"), RunTime(session, "startTime"), window.Named("outputs")});
}

std::vector<const Value*> InDependencyOrder(const Value& activities, Session& session) {
  std::vector<const Value*> waiting;
  std::multiset<std::string> unfinished;
  for (const Value& activity : activities.items()) {
    if (activity.kind != Value::Kind::kMap) continue;
    waiting.push_back(&activity);
    unfinished.insert(Lower(activity["name"].text));
  }
  const auto note = [&](const Value& where, std::string_view fault) {
    AddMissing(session.report.notes, Names{Format("{}: {}", where.Place(), fault)});
  };
  for (const Value* activity : waiting) {
    for (const Value& need : (*activity)["dependsOn"].items()) {
      const Value& other = need["activity"];
      if (!session.Spend(256, need) || unfinished.contains(Lower(other.text))) continue;
      note(need, Format("there is no activity '{}' to depend on", Abbreviate(other.text)));
    }
  }
  std::vector<const Value*> order;
  while (!waiting.empty() && session.status()) {
    auto next = std::ranges::find_if(waiting, [&](const Value* activity) {
      const auto needs = (*activity)["dependsOn"].items();
      return !session.Spend(64 * std::ssize(needs), *activity) ||
             std::ranges::none_of(needs, [&](const Value& need) {
               return unfinished.contains(Lower(need["activity"].text));
             });
    });
    if (next == waiting.end()) {
      next = waiting.begin();
      note(**next, "activities depend on each other in a circle");
    }
    session.Spend(std::ssize(waiting), **next);
    unfinished.erase(unfinished.find(Lower((**next)["name"].text)));
    order.push_back(*next);
    waiting.erase(next);
  }
  return order;
}

Value LookupOutput(const Value& rows, const Unknown& stored, Session& session) {
  // Data Factory's monitor shows the output with its wrapper, and users copy it from there.
  const Value& given = rows["value"].kind == Value::Kind::kList ? rows["value"]
                       : rows.Has("firstRow")                   ? rows["firstRow"]
                                                                : rows;
  std::vector<Value> all;
  for (const Value& row : given.kind == Value::Kind::kList ? given.items() : std::span(&given, 1)) {
    std::vector<Value> cells(row.items().begin(), row.items().end());
    for (Value& cell : cells) {
      if (Lower(cell.key).contains("watermark") && !cell.text.empty() && IsDigit(cell.text[0])) {
        cell = Value::Text(session.unknowns.Add(stored)).Named(cell.key);
      }
    }
    all.push_back(row.kind == Value::Kind::kMap ? Value::Map(cells) : row);
  }
  session.Spend(rows.weight, rows);
  return Value::Map({(all.empty() ? Value() : all.front()).Named("firstRow"),
                     Value::Number(std::ssize(all)).Named("count"),
                     Value::List(all).Named("value")});
}

}  // namespace spile::importer
