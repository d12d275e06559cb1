#include "spile/source/odata/raw_query.h"

#include <algorithm>
#include <map>
#include <span>

#include "spile/http/url.h"
#include "spile/source/odata/literal.h"
#include "spile/source/unset.h"

namespace spile::odata {
namespace {

using Op = Condition::Op;
using Tokens = std::span<const std::string>;

constexpr int kMaxDepth = 32;

Names Tokenize(std::string_view filter) {
  Names tokens(1);
  bool quoted = false;
  for (const char c : filter) {
    quoted = quoted != (c == '\'');
    if (quoted || !std::string_view(" \t\r\n(),").contains(c)) {
      tokens.back() += c;
    } else {
      tokens.emplace_back(Trim({&c, 1}));
      tokens.emplace_back();
    }
  }
  std::erase(tokens, "");
  return tokens;
}

/// Cuts at each `word` outside parentheses.
std::vector<Tokens> SplitAt(Tokens tokens, std::string_view word) {
  std::vector<Tokens> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i <= tokens.size(); ++i) {
    if (i == tokens.size() || (depth == 0 && tokens[i] == word)) {
      parts.push_back(tokens.subspan(start, i - start));
      start = i + 1;
    } else {
      depth += tokens[i] == "(" ? 1 : tokens[i] == ")" ? -1 : 0;
    }
  }
  return parts;
}

/// In OData, unlike SQL, a null differs from every value.
Condition WithODataNulls(const Condition& leaf, bool negated) {
  std::vector<Condition> choices;
  choices.push_back(negated ? Negate(leaf) : leaf);
  const bool tests_null = leaf.op == Op::kIsNull || leaf.op == Op::kIsNotNull;
  if (!tests_null && (leaf.op == Op::kNotEqual) != negated) {
    choices.push_back(Unset(leaf.column));
  }
  return AnyOf(std::move(choices));
}

/// Reads a filter into a condition that is never stricter: what it cannot follow matches all rows.
class Reader {
 public:
  explicit Reader(const Resource& resource) : resource_(resource) {}

  Condition Read(Tokens tokens, bool negated, int depth) {
    if (tokens.empty() || depth > kMaxDepth) return Skip();
    for (const std::string_view word : {"or", "and"}) {
      const std::vector<Tokens> parts = SplitAt(tokens, word);
      if (parts.size() < 2) continue;
      std::vector<Condition> operands;
      operands.reserve(parts.size());
      for (const Tokens part : parts) operands.push_back(Read(part, negated, depth + 1));
      return (word == "or") != negated ? AnyOf(std::move(operands)) : AllOf(std::move(operands));
    }
    if (tokens.front() == "not") return Read(tokens.subspan(1), !negated, depth + 1);
    if (tokens.front() == "(" && tokens.back() == ")") {
      return Read(tokens.subspan(1, tokens.size() - 2), negated, depth + 1);
    }
    const std::optional<Condition> leaf = tokens.size() == 3 ? Comparison(tokens) : Search(tokens);
    return leaf ? WithODataNulls(*leaf, negated) : Skip();
  }

  bool skipped() const { return skipped_; }

 private:
  Condition Skip() {
    skipped_ = true;
    return {};
  }

  const Property* PropertyAt(std::string_view path) const {
    const auto found = std::ranges::find(resource_.properties, Split(path, '/'), &Property::path);
    return found == resource_.properties.end() ? nullptr : &*found;
  }

  std::optional<Condition> Comparison(Tokens tokens) const {
    static const std::map<std::string_view, Op> kOperators = {
        {"eq", Op::kEqual},     {"ne", Op::kNotEqual}, {"lt", Op::kLess},
        {"le", Op::kLessEqual}, {"gt", Op::kGreater},  {"ge", Op::kGreaterEqual}};
    const Property* property = PropertyAt(tokens[0]);
    const auto op = kOperators.find(tokens[1]);
    if (property == nullptr || op == kOperators.end() || property->edm == Edm::kBinary ||
        property->edm == Edm::kGuid || property->converted) {
      return std::nullopt;
    }
    const std::string& name = property->column.name;
    const auto value = FromLiteral(tokens[2]);
    if (!value && op->second == Op::kEqual) return Condition{Op::kIsNull, name};
    if (!value && op->second == Op::kNotEqual) return Condition{Op::kIsNotNull, name};
    const bool names_property = property->edm == Edm::kString && !tokens[2].starts_with('\'');
    if (!value || names_property || (resource_.c4c && value->contains('*'))) return std::nullopt;
    ColumnBuilder column(property->column.type);
    if (AppendValue(*value, property->edm, column) != Outcome::kExact) return std::nullopt;
    const auto text = CellText(*column.Finish().value(), 0);
    if (!text) return std::nullopt;
    return Condition{op->second, name, *text};
  }

  /// `startswith(A,'x')` and the like, perhaps with `eq true`.
  std::optional<Condition> Search(Tokens tokens) const {
    if (tokens.size() == 8 && tokens[6] == "eq" && tokens[7] == "true") tokens = tokens.first(6);
    if (tokens.size() != 6) return std::nullopt;
    const std::string& function = tokens[0];
    const bool reversed = function == "substringof";
    const Property* property = PropertyAt(tokens[reversed ? 4 : 2]);
    const std::string& literal = tokens[reversed ? 2 : 4];
    const bool anywhere = reversed || function == "contains";
    if (property == nullptr || property->column.type != arrow::utf8() ||
        !literal.starts_with('\'') ||
        (!anywhere && function != "startswith" && function != "endswith")) {
      return std::nullopt;
    }
    return Condition{
        Op::kLike, property->column.name,
        Format("{}{}{}", function == "startswith" ? "" : "%",
               EscapeLike(FromLiteral(literal).value()), function == "endswith" ? "" : "%")};
  }

  const Resource& resource_;
  bool skipped_ = false;
};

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

ImpliedCondition ImpliedBy(std::string_view filter, const Resource& resource) {
  Reader reader(resource);
  return {reader.Read(Tokenize(filter), false, 0), !reader.skipped()};
}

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
