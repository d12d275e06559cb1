#include <map>

#include "spile/importer/bundle.h"
#include "spile/importer/expression.h"

namespace spile::importer {
namespace {

std::string FolderOf(const Value& value) {
  return value.file ? value.file->substr(0, value.file->rfind('/') + 1) : "";
}

class ArmTemplate {
 public:
  ArmTemplate(const Value& arm, std::vector<Value> value_sets, Session& session)
      : arm_(arm), value_sets_(std::move(value_sets)), session_(session) {}

  void Expand(const Value& resources, std::vector<Value>& expanded) {
    for (const Value& resource : resources.items()) {
      const Value& properties = resource["properties"];
      if (Evaluate(resource["condition"]).Is("false")) continue;
      if (properties.Has("template")) {
        const bool own_scope = properties["expressionEvaluationOptions"]["scope"].Is("inner");
        ArmTemplate inner(properties["template"], {Evaluate(properties["parameters"])}, session_);
        (own_scope ? inner : *this).Expand(properties["template"]["resources"], expanded);
        continue;
      }
      if (resource.Has("copy")) {
        session_.Stop(
            "{}: spile does not unroll a template's `copy` loop; deploy it, and export the factory",
            resource["copy"].Place());
      }
      const std::string name = Evaluate(resource["name"]).text;
      Value body = Evaluate(properties);
      if (Lower(resource["type"].text).ends_with("/globalparameters")) {
        body = Value::Map({body.Named("globalParameters")});
        body.file = resource.file;
      }
      expanded.push_back(Value::Map(
          {Value::Text(name.substr(name.rfind('/') + 1)).Named("name"), body.Named("properties")}));
      Expand(resource["resources"], expanded);
    }
  }

 private:
  Value Evaluate(const Value& value) {
    const Scope scope = [&](const std::string& name, std::span<const Value> arguments) {
      const bool own = (name == "parameters" || name == "variables") && arguments.size() == 1;
      return own ? std::optional(LookUp(name, arguments[0].text)) : std::nullopt;
    };
    return ResolveArm(value, scope, session_);
  }

  Value LookUp(const std::string& section, const std::string& name) {
    const std::string identity = section + " " + Lower(name);
    if (const auto found = known_.find(identity); found != known_.end()) return found->second;
    const Value& definition = arm_[section][name];
    const auto opaque = [&](std::string_view why) {
      return session_.Opaque(
          Format("{}('{}'), which {} ({})", section, Abbreviate(name), why, arm_.Place()));
    };
    if (definition.key.empty()) return opaque("the template does not define");
    // Each link of the chain keeps a parser's frames on the stack.
    constexpr int kMaxChain = 16;
    if (depth_ >= kMaxChain) return opaque("is defined through itself, or through too many");
    ++depth_;
    Value value = section == "variables" ? Evaluate(definition) : Parameter(definition);
    --depth_;
    return known_[identity] = std::move(value);
  }

  Value Parameter(const Value& declaration) {
    const Value* given = nullptr;
    for (const Value& values : value_sets_) {
      const Value& value = values[declaration.key]["value"];
      if (value.IsBlank()) continue;
      if (given != nullptr && given->ToText() != value.ToText()) {
        session_.Stop(
            "{} and {} give '{}' different values; name the template and one of "
            "them, instead of their folder",
            given->Place(), value.Place(), Abbreviate(declaration.key));
      }
      given = &value;
    }
    Value value = given != nullptr ? *given : Evaluate(declaration["defaultValue"]);
    // A connection string may be kept, because only its parts that are not secret are read.
    if (Lower(declaration.key).ends_with("connectionstring") && !value.IsBlank()) return value;
    return session_.Parameter(declaration, value, "");
  }

  const Value& arm_;
  std::vector<Value> value_sets_;
  Session& session_;
  std::map<std::string, Value> known_;
  int depth_ = 0;
};

}  // namespace

bool IsArmParameterFile(const Value& document) {
  return document.Has("contentVersion") && document.Has("parameters") && !document.Has("resources");
}

std::vector<Value> ExpandArmTemplate(const Value& arm, std::span<const Value> documents,
                                     Session& session) {
  std::vector<Value> beside;
  std::vector<Value> all;
  for (const Value& document : documents) {
    if (!IsArmParameterFile(document)) continue;
    all.push_back(document["parameters"]);
    if (FolderOf(document) == FolderOf(arm)) beside.push_back(document["parameters"]);
  }
  std::vector<Value> expanded;
  ArmTemplate(arm, all.size() == 1 ? all : beside, session).Expand(arm["resources"], expanded);
  return expanded;
}

}  // namespace spile::importer
