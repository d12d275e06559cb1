#include "sandbox/odata/query.h"

#include "sandbox/base/text.h"
#include "sandbox/odata/filter.h"
#include "sandbox/odata/hand_coded.h"

namespace sandbox::odata {
namespace {

std::vector<std::string> AllowedOptions(const Call& call, const Target& target) {
  if (target.set->kind == SetKind::kFunction) return {"$format"};
  if (target.shape == Shape::kEntity) return {"$format", "$select"};
  const bool v4 = call.service.IsV4();
  if (target.shape == Shape::kCount && v4) return {"$filter"};
  if (target.shape == Shape::kCount) return {"$filter", "$orderby", "$skip", "$top"};
  std::vector<std::string> options{"$filter", "$orderby", "$skip",     "$top",
                                   "$format", "$select",  "$skiptoken"};
  options.emplace_back(v4 ? "$count" : "$inlinecount");
  if (v4 && target.set->tracked) options.emplace_back("$deltatoken");
  return options;
}

Result<> CheckOptions(const Call& call, const Target& target) {
  std::vector<std::string> unused = AllowedOptions(call, target);
  for (const Parameter& option : call.request.query) {
    if (!option.name.starts_with('$')) continue;
    if (option.name == "$expand") return Fail(501, "$expand is not implemented");
    if (std::erase(unused, option.name) == 0) {
      return Fail(400, Format("System query option '{}' is invalid, repeated or not allowed in "
                              "the requested URI",
                              option.name));
    }
    if (call.service.dialect == Dialect::kC4c && option.raw.contains('+')) {
      return Fail(400, Format("Invalid token '+' in '{}'", option.name));
    }
  }
  return {};
}

Result<std::vector<const Column*>> ParseSelect(const Call& call, const Table& table) {
  std::vector<const Column*> columns;
  for (const std::string& item : Split(call.request.Option("$select").value_or("*"), ',')) {
    const std::string_view name = Trim(item);
    const size_t before = columns.size();
    for (const Column& column : table.columns) {
      // Version 2 selects a structure only as a whole.
      const std::string_view whole = std::string_view(column.name).substr(0, column.name.find('/'));
      if (name == "*" || name == whole || (call.service.IsV4() && name == column.name)) {
        columns.push_back(&column);
      }
    }
    if (columns.size() == before) return NoSuchSegment(name);
  }
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

Result<std::vector<Ordering>> ParseOrder(const Request& request, const Table& table) {
  std::vector<Ordering> order;
  const auto text = request.Option("$orderby");
  if (!text) return order;
  for (const std::string& item : Split(*text, ',')) {
    const std::vector<std::string> words = Split(Trim(item), ' ');
    if (words.size() > 2 || (words.size() == 2 && words[1] != "asc" && words[1] != "desc")) {
      return Fail(400, Format("Invalid order expression '{}'", item));
    }
    SANDBOX_LET(column, FindProperty(table, words[0]));
    if (!column->sortable) return Fail(400, Format("Property '{}' is not sortable", words[0]));
    order.push_back({column, words.size() == 2 && words[1] == "desc"});
  }
  return order;
}

Result<std::optional<size_t>> ParseNumber(const Request& request, std::string_view name) {
  const auto text = request.Option(name);
  if (!text) return std::nullopt;
  const auto number = ParseDigits(*text);
  if (!number || *number > INT32_MAX) return Fail(400, Format("Invalid {} '{}'", name, *text));
  return *number;
}

Result<bool> ParseWithCount(const Call& call) {
  const bool v4 = call.service.IsV4();
  const auto text = call.request.Option(v4 ? "$count" : "$inlinecount");
  if (!text || text == (v4 ? "false" : "none")) return false;
  if (text == (v4 ? "true" : "allpages")) return true;
  return Fail(400, Format("Invalid count option '{}'", *text));
}

Result<Condition> FilterAsRun(const Call& call, const Target& target) {
  const Table& table = target.set->table;
  const auto text = call.request.Option("$filter");
  SANDBOX_LET(filter, text ? ParseFilter(*text, table, call.service.dialect) : Condition());
  if (call.faults.ignore_filter) return Condition();
  if (call.service.is_odp || target.shape == Shape::kEntity) return filter;
  return AsHandCoded(filter, table, call.faults);
}

}  // namespace

Result<Query> ParseQuery(const Call& call, const Target& target) {
  const Table& table = target.set->table;
  const Faults& faults = call.faults;
  SANDBOX_TRY(CheckOptions(call, target));
  SANDBOX_LET(columns, ParseSelect(call, table));
  SANDBOX_LET(order, ParseOrder(call.request, table));
  SANDBOX_LET(skip, ParseNumber(call.request, "$skip"));
  SANDBOX_LET(top, ParseNumber(call.request, "$top"));
  SANDBOX_LET(with_count, ParseWithCount(call));

  Query query{.condition = {.operands = {target.scope}},
              .columns = columns,
              .skip = faults.ignore_skip ? 0 : skip.value_or(0),
              .top = top,
              .with_count = with_count && !faults.no_count};
  if (!faults.ignore_orderby) query.order = order;
  SANDBOX_LET(filter, FilterAsRun(call, target));
  query.condition.operands.push_back(filter);
  return query;
}

std::optional<std::string> Preference(const Request& request, std::string_view name) {
  for (const std::string& item : Split(request.Header("prefer"), ',')) {
    const std::vector<std::string> parts = Split(Trim(item), '=');
    if (parts[0] == name) return parts.size() > 1 ? parts[1] : "";
  }
  return {};
}

std::optional<size_t> PreferredPageSize(const Call& call) {
  if (!call.service.IsV4() && !call.service.is_odp) return {};
  const auto size = ParseDigits(Preference(call.request, "odata.maxpagesize").value_or(""));
  return size > 0 ? size : std::nullopt;
}

std::string LinkWith(const Call& call, const std::string& token, std::vector<std::string> dropped) {
  // Version 4 links are relative. Links through a proxy lose the client.
  std::string link = (call.service.IsV4() ? "" : call.Origin()) + call.request.Path() + '?';
  dropped.insert(dropped.end(), {"$skiptoken", "sap-client"});
  for (const Parameter& option : call.request.query) {
    if (!std::ranges::contains(dropped, option.name)) link += option.raw + '&';
  }
  return link + token;
}

}  // namespace sandbox::odata
