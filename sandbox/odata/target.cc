#include "sandbox/odata/target.h"

#include "sandbox/base/text.h"
#include "sandbox/odata/literal.h"

namespace sandbox::odata {
namespace {

/// Splits `A='x',B='y'`, or a lone literal, which gets no name.
std::vector<Parameter> SplitPredicate(std::string_view text) {
  std::vector<Parameter> parts(1);
  bool quoted = false;
  for (char c : text) {
    if (c == '\'') quoted = !quoted;
    if (c == ',' && !quoted) {
      parts.emplace_back();
    } else if (c == '=' && !quoted) {
      parts.back().name = std::exchange(parts.back().value, "");
    } else {
      parts.back().value += c;
    }
  }
  return parts;
}

Result<Condition> Bind(const Call& call, const Table& table, const std::vector<Argument>& arguments,
                       const std::vector<Parameter>& given) {
  Condition all;
  for (const Argument& argument : arguments) {
    const auto found = std::ranges::find(given, argument.name, &Parameter::name);
    if (found == given.end()) return Fail(400, Format("No value for '{}'", argument.name));
    const Column* column = table.Find(argument.column);
    SANDBOX_LET(value, ParseLiteral(found->value, *column, call.service.dialect));
    all.operands.push_back({.op = argument.op, .column = column, .value = value});
  }
  return all;
}

/// Binds a predicate that follows `from` to the columns of `to`.
Result<Condition> BindPredicate(const Call& call, const EntitySet& from, const EntitySet& to,
                                std::string_view predicate) {
  std::vector<Argument> arguments = from.arguments;
  if (from.kind == SetKind::kPlain) {
    const bool c4c_items = &from != &to && call.service.dialect == Dialect::kC4c;
    for (const Column* key : from.table.Keys()) {
      arguments.push_back({key->name, c4c_items ? "ParentObjectID" : key->name});
    }
  }
  std::vector<Parameter> given = SplitPredicate(predicate);
  if (given.size() != arguments.size()) return Fail(400, "Invalid key predicate");
  if (given.size() == 1 && given[0].name.empty()) given[0].name = arguments[0].name;
  return Bind(call, to.table, arguments, given);
}

}  // namespace

Result<Target> Resolve(const Call& call, std::span<const std::string> path) {
  const std::string_view first = path.front();
  const size_t bracket = first.ends_with(')') ? first.find('(') : std::string_view::npos;
  const EntitySet* set = call.service.Find(first.substr(0, bracket));
  if (!set) return NoSuchSegment(first);
  path = path.subspan(1);
  const auto accept = [&](std::string_view segment) {
    const bool found = !path.empty() && path.front() == segment;
    if (found) path = path.subspan(1);
    return found;
  };

  Target target{set};
  if (set->kind == SetKind::kFunction) {
    SANDBOX_LET(scope, Bind(call, set->table, set->arguments, call.request.query));
    target.scope = scope;
  } else if (bracket != std::string_view::npos) {
    if (!set->items.empty() && accept("to_Item")) {
      target.set = call.service.Find(set->items);
    } else if (set->kind == SetKind::kPlain) {
      target.shape = Shape::kEntity;
    } else if (!accept("Set")) {
      return Fail(400, "The rows of a parameterised view lie behind its navigation property");
    }
    const std::string_view predicate = first.substr(bracket + 1, first.size() - bracket - 2);
    SANDBOX_LET(scope, BindPredicate(call, *set, *target.set, predicate));
    target.scope = scope;
  } else if (set->kind == SetKind::kView) {
    return Fail(400, Format("The parameters of '{}' are missing", set->name));
  }

  const bool countable = target.shape == Shape::kCollection && set->kind != SetKind::kFunction;
  if (countable && accept("$count")) target.shape = Shape::kCount;
  if (!path.empty()) return NoSuchSegment(path.front());
  return target;
}

std::unexpected<Failure> NoSuchSegment(std::string_view segment) {
  return Fail(404, Format("Resource not found for the segment '{}'.", segment));
}

}  // namespace sandbox::odata
