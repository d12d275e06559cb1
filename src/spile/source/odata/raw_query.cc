#include "spile/source/odata/raw_query.h"

#include "spile/http/url.h"
#include "spile/source/odata/literal.h"

namespace spile::odata {
namespace {

/// The columns at or below a path.
Result<Names> ColumnsAt(std::string_view path, const Resource& resource) {
  Names columns;
  Names known;
  for (const Property& property : resource.properties) {
    known.push_back(Join(property.path, "/"));
    if (path == "*" || Lower(known.back() + "/").starts_with(Lower(path) + "/")) {
      columns.push_back(property.column.name);
    }
  }
  if (!columns.empty()) return columns;
  return Fail(ErrorKind::kUsage, "there is no property {}{}", Abbreviate(path),
              DidYouMean(path, known));
}

Result<int64_t> ParseRowCount(std::string_view text) {
  const auto number = ParseInteger(Trim(text));
  if (number && *number >= 0) return *number;
  return Fail(ErrorKind::kUsage, "'{}' is no number of rows", Abbreviate(text));
}

Status AddOrdering(std::string_view term, const Resource& resource, RawQuery& query) {
  const size_t blank = std::min(term.find(' '), term.size());
  const std::string direction = Lower(Trim(term.substr(blank)));
  SPILE_ASSIGN(const Names columns, ColumnsAt(term.substr(0, blank), resource));
  if (columns.size() > 1 || (!direction.empty() && direction != "asc" && direction != "desc")) {
    return Fail(ErrorKind::kUsage, "cannot order by '{}'", Abbreviate(term));
  }
  query.order.push_back({columns.front(), direction == "desc"});
  return {};
}

Status AddOption(const std::string& name, const std::string& value, const Resource& resource,
                 RawQuery& query) {
  const std::string option = Lower(name);
  if (option == "$select") {
    for (const std::string& path : Split(value, ',')) {
      SPILE_ASSIGN(const Names columns, ColumnsAt(Trim(path), resource));
      AddMissing(query.columns, columns);
    }
  } else if (option == "$orderby") {
    for (const std::string& term : Split(value, ',')) {
      SPILE_TRY(AddOrdering(Trim(term), resource, query));
    }
  } else if (option == "$filter") {
    query.filter = Trim(value);
    query.implied = ImpliedBy(query.filter, resource);
  } else if (option == "$top") {
    SPILE_ASSIGN(query.top, ParseRowCount(value));
  } else if (option == "$skip") {
    SPILE_ASSIGN(query.skip, ParseRowCount(value));
  } else if (option == "$expand") {
    return Fail(ErrorKind::kUsage, "rows are flat: copy the related set as a table of its own");
  } else if (option == "!deltatoken" || option == "$deltatoken") {
    return Fail(ErrorKind::kUsage, "use `mode: changes`, and `spile position set` for a token");
  } else if (!option.starts_with('$') || option == "$search") {
    query.others.emplace_back(name, value);
  } else if (option != "$format" && option != "$inlinecount" && option != "$count") {
    return Fail(ErrorKind::kUsage,
                "spile takes $select, $filter, $orderby, $top, $skip and $search");
  }
  return {};
}

}  // namespace

Result<RawQuery> ParseRawQuery(std::string_view text, const Resource& resource) {
  text = Trim(text);
  if (text.starts_with('?')) text.remove_prefix(1);
  RawQuery query;
  Names seen;
  for (const std::string& field : SplitOutsideQuotes(text, '&')) {
    if (Trim(field).empty()) continue;
    const size_t equals = field.find('=');
    if (equals == std::string::npos) {
      return Fail(ErrorKind::kUsage,
                  "query: a part is not of the form OPTION=VALUE; within a value, write & as %26");
    }
    const std::string name(Trim(http::Decode(field.substr(0, equals))));
    const std::string place = "query option " + Abbreviate(name);
    if (Contains(seen, Lower(name))) return Fail(ErrorKind::kUsage, "{} is given twice", place);
    seen.push_back(Lower(name));
    const Status added = AddOption(name, http::Decode(field.substr(equals + 1)), resource, query);
    if (!added) return WithContext(place, added.error());
  }
  if (resource.kind == Resource::Kind::kFunction && (query.skip > 0 || !query.order.empty())) {
    return Fail(ErrorKind::kUsage, "query: a function takes neither $skip nor $orderby");
  }
  return query;
}

}  // namespace spile::odata
