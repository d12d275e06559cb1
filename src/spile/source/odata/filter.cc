#include "spile/source/odata/filter.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "spile/source/odata/literal.h"

namespace spile::odata {
namespace {

using Op = Condition::Op;
using Clause = std::optional<std::string>;

/// A LIKE pattern that is plain text with, at most, a `%` at either end.
struct Affix {
  std::string text;
  bool any_start = false;
  bool any_end = false;
};

std::optional<Affix> ParseAffix(std::string_view pattern) {
  Affix affix{.any_start = pattern.starts_with('%')};
  for (size_t i = affix.any_start ? 1 : 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && i + 1 == pattern.size()) {
      affix.any_end = true;
    } else if (pattern[i] == '%' || pattern[i] == '_') {
      return std::nullopt;
    } else {
      if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
      affix.text += pattern[i];
    }
  }
  return affix;
}

class Translator {
 public:
  explicit Translator(const Resource& resource) : resource_(resource) {}

  /// Translates one operand of the outermost AND.
  Clause Conjunct(const Condition& condition) {
    const Names columns = ColumnsOf(condition);
    if (resource_.c4c && columns.size() > 1) return std::nullopt;
    for (const std::string& column : columns) {
      const Restriction restriction = resource_.Find(column)->restriction;
      if (restriction == Restriction::kNone) continue;
      if (columns.size() > 1 || !Allows(restriction, condition) ||
          !used_.emplace(column, condition.op == Op::kOr ? Op::kEqual : condition.op).second) {
        return std::nullopt;
      }
    }
    return Translate(condition);
  }

 private:
  static bool Allows(Restriction restriction, const Condition& condition) {
    if (condition.op == Op::kEqual) return true;
    if (restriction == Restriction::kInterval) {
      return condition.op == Op::kGreaterEqual || condition.op == Op::kLessEqual;
    }
    return restriction == Restriction::kMultiValue && condition.op == Op::kOr &&
           std::ranges::all_of(condition.operands,
                               [](const Condition& operand) { return operand.op == Op::kEqual; });
  }

  Clause Translate(const Condition& condition) const {
    if (!condition.IsJunction()) return Leaf(condition, *resource_.Find(condition.column));
    if (condition.operands.empty()) return std::nullopt;
    Names parts;
    for (const Condition& operand : condition.operands) {
      const Clause part = Translate(operand);
      if (!part) return std::nullopt;
      parts.push_back(*part);
    }
    return "(" + Join(parts, condition.op == Op::kAnd ? " and " : " or ") + ")";
  }

  Clause Leaf(const Condition& leaf, const Property& property) const {
    static const std::map<Op, std::string_view> kOperators = {
        {Op::kEqual, "eq"},     {Op::kNotEqual, "ne"}, {Op::kLess, "lt"},
        {Op::kLessEqual, "le"}, {Op::kGreater, "gt"},  {Op::kGreaterEqual, "ge"}};
    const std::string path = Join(property.path, "/");
    // C4C takes `*` for a wildcard.
    if (!property.column.filterable || property.converted || property.derived ||
        (resource_.c4c && leaf.value.contains('*'))) {
      return std::nullopt;
    }
    if (leaf.op == Op::kIsNull) return path + " eq null";
    if (leaf.op == Op::kIsNotNull) return path + " ne null";
    if (leaf.op == Op::kNotLike) return std::nullopt;
    if (leaf.op == Op::kLike) {
      return property.edm == Edm::kString ? Like(path, leaf.value) : std::nullopt;
    }
    if (const arrow::DataType& type = *property.column.type; IsExactNumber(type)) {
      // Services refuse a literal that is finer than its property.
      const int scale = property.edm == Edm::kDecimal ? ScaleOf(type) : 0;
      if (!ParseScaled(leaf.value, scale).value_or(Scaled{.exact = false}).exact)
        return std::nullopt;
    }
    return Format("{} {} {}", path, kOperators.at(leaf.op),
                  ToLiteral(property, leaf.value, resource_.v4));
  }

  Clause Like(const std::string& path, std::string_view pattern) const {
    const auto affix = ParseAffix(pattern);
    if (!affix) return std::nullopt;
    const std::string text = Quote(affix->text);
    if (!affix->any_start && !affix->any_end) return Format("{} eq {}", path, text);
    if (!affix->any_start) return Format("startswith({},{})", path, text);
    if (!affix->any_end) return Format("endswith({},{})", path, text);
    if (resource_.c4c) return std::nullopt;
    return resource_.v4 ? Format("contains({},{})", path, text)
                        : Format("substringof({},{})", text, path);
  }

  const Resource& resource_;
  std::set<std::pair<std::string, Op>> used_;  ///< A restricted property takes each operator once.
};

/// `(A, B) > (a, b)` as `A ge a and (A gt a or (A eq a and B gt b))`. The first term says nothing
/// new, but lets a database use its index.
std::string CompareKeys(const Resource& resource, const Names& key, const Key& bound, bool after) {
  const auto compare = [&](size_t i, std::string_view op) {
    return Format("{} {} {}", PathOf(resource, key[i]), op,
                  ToLiteral(*resource.Find(key[i]), bound[i].value(), resource.v4));
  };
  std::string text = compare(key.size() - 1, after ? "gt" : "le");
  for (size_t i = key.size() - 1; i-- > 0;) {
    text = Format("({} or ({} and {}))", compare(i, after ? "gt" : "lt"), compare(i, "eq"), text);
  }
  return key.size() == 1 ? text : compare(0, after ? "ge" : "le") + " and " + text;
}

}  // namespace

Filter ToFilter(const Condition& condition, const Resource& resource) {
  Translator translator(resource);
  Filter filter;
  for (const Condition& term : Conjuncts(condition)) {
    if (const Clause text = translator.Conjunct(term)) {
      filter.text = AllFilters({filter.text, *text});
      filter.terms.push_back(term);
    } else {
      filter.whole = false;
    }
  }
  return filter;
}

bool CanBound(const Property& property) {
  return property.column.filterable && property.restriction == Restriction::kNone &&
         property.edm != Edm::kBoolean && property.edm != Edm::kSingle &&
         property.edm != Edm::kDouble;
}

std::string RangeFilter(const KeyRange& range, const Names& key, const Resource& resource) {
  return AllFilters({range.after ? CompareKeys(resource, key, *range.after, true) : "",
                     range.up_to ? CompareKeys(resource, key, *range.up_to, false) : ""});
}

std::string AllFilters(Names filters) {
  std::erase(filters, "");
  return Join(filters, " and ");
}

std::string PathOf(const Resource& resource, std::string_view column) {
  return Join(resource.Find(column)->path, "/");
}

}  // namespace spile::odata
