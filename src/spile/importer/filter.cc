#include "spile/importer/filter.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>

#include "spile/importer/value.h"
#include "spile/source/odata/literal.h"
#include "spile/sql/parse.h"

namespace spile::importer {
namespace {

using Tokens = std::span<const std::string_view>;

constexpr size_t kMaxFilterBytes = 64 << 10;

/// Text in quotes stays joined to a word before it, as in `datetime'...'`.
Result<std::vector<std::string_view>> TokenizeFilter(std::string_view text) {
  constexpr std::string_view kSigns = "<>=";
  if (text.size() > kMaxFilterBytes) return Fail(ErrorKind::kUsage, "is longer than 64 KiB");
  std::vector<std::string_view> tokens;
  int depth = 0;
  while (!(text = Trim(text)).empty()) {
    size_t end = std::min(text.find_first_of(" \t\r\n(),<>='"), text.size());
    while (end < text.size() && text[end] == '\'') {
      end = text.find('\'', end + 1);
      if (end++ == std::string_view::npos) return Fail(ErrorKind::kUsage, "leaves a quote open");
    }
    if (end == 0) end = kSigns.contains(text[0]) ? text.find_first_not_of(kSigns) : 1;
    tokens.push_back(text.substr(0, end));
    text.remove_prefix(tokens.back().size());
    depth += tokens.back() == "(" ? 1 : tokens.back() == ")" ? -1 : 0;
    if (depth < 0 || depth > kMaxNesting) break;
  }
  if (depth != 0) return Fail(ErrorKind::kUsage, "has brackets that do not pair, or too many");
  return tokens;
}

std::string_view TextOf(Tokens tokens) {
  return tokens.empty() ? "" : std::string_view(tokens.front().begin(), tokens.back().end());
}

Tokens Unbracket(Tokens tokens) {
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += tokens[i] == "(" ? 1 : tokens[i] == ")" ? -1 : 0;
    if (depth > 0) continue;
    return i > 0 && i + 1 == tokens.size() ? Unbracket(tokens.subspan(1, i - 1)) : tokens;
  }
  return tokens;
}

/// Cuts at each `word` outside brackets.
std::vector<Tokens> CutAt(Tokens tokens, std::string_view word) {
  std::vector<Tokens> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += tokens[i] == "(" ? 1 : tokens[i] == ")" ? -1 : 0;
    const bool of_between = i >= 2 && EqualsIgnoringCase(tokens[i - 2], "between");
    if (depth > 0 || of_between || !EqualsIgnoringCase(tokens[i], word)) continue;
    parts.push_back(tokens.subspan(start, i - start));
    start = i + 1;
  }
  parts.push_back(tokens.subspan(start));
  return parts;
}

/// The parts that must all hold, each with its brackets.
std::vector<Tokens> AndedParts(Tokens tokens) {
  const Tokens bare = Unbracket(tokens);
  const std::vector<Tokens> parts = CutAt(bare, "and");
  if (parts.size() == 1 || CutAt(bare, "or").size() > 1) return {tokens};
  std::vector<Tokens> all;
  for (const Tokens part : parts) all.append_range(AndedParts(part));
  return all;
}

/// SQL's sign for a comparison in either syntax, or empty.
std::string SignOf(std::string_view word) {
  static const std::map<std::string, std::string> kSigns = {
      {"eq", "="}, {"ne", "<>"}, {"lt", "<"}, {"le", "<="}, {"gt", ">"}, {"ge", ">="}};
  for (const auto& [name, sign] : kSigns) {
    if (EqualsIgnoringCase(word, name) || word == sign) return sign;
  }
  return "";
}

struct Bound {
  std::string column;
  bool lower;
  const Unknown* value;
};

/// Nothing unless `tokens` only bound a column by values that vary.
std::vector<Bound> BoundsOf(Tokens tokens, const Unknowns& unknowns) {
  tokens = Unbracket(tokens);
  if (tokens.size() < 3 || unknowns.Varying(tokens[0]) != nullptr) return {};
  // ABAP's names may begin with a namespace; OData's may be a path.
  const std::string column =
      tokens[0].starts_with('/') ? std::string(tokens[0]) : ReplaceAll(tokens[0], "/", "_");
  const std::string sign = SignOf(tokens[1]);
  std::vector<Bound> bounds;
  if (tokens.size() == 5 && EqualsIgnoringCase(tokens[1], "between")) {
    bounds = {{column, true, unknowns.Varying(tokens[2])},
              {column, false, unknowns.Varying(tokens[4])}};
  } else if (tokens.size() == 3 && !sign.empty() && sign != "=" && sign != "<>") {
    bounds = {{column, sign.starts_with('>'), unknowns.Varying(tokens[2])}};
  }
  return std::ranges::contains(bounds, nullptr, &Bound::value) ? std::vector<Bound>() : bounds;
}

std::unexpected<Error> DependsOn(const Unknown& unknown) {
  if (unknown.kind != Unknown::Kind::kNow) {
    return Fail(ErrorKind::kUsage, "depends on {}", unknown.Explain());
  }
  return Fail(ErrorKind::kUsage,
              "moves with the time of the run, which `where` cannot; if it is meant to find "
              "changes, add the table with a `watermark`");
}

/// Takes a part that varies: one bound, or alternatives that each bound a column from below.
Status AddBounds(Tokens part, const Unknowns& unknowns, Window& window, std::vector<Bound>& upper) {
  const std::vector<Tokens> choices = CutAt(Unbracket(part), "or");
  Names columns;
  for (const Tokens choice : choices) {
    Names own;
    for (const Tokens leaf : AndedParts(choice)) {
      const std::vector<Bound> bounds = BoundsOf(leaf, unknowns);
      if (bounds.empty()) return DependsOn(*unknowns.Varying(TextOf(part)));
      for (const Bound& bound : bounds) {
        using enum Unknown::Kind;
        const Unknown::Kind kind = bound.value->kind;
        const bool fit = kind == kStored || kind == kWindowStart ||
                         (!bound.lower && (kind == kNow || kind == kFetched));
        if (!fit) return DependsOn(*bound.value);
        window.bounds.push_back(bound.value);
        if (bound.lower) {
          AddMissing(own, Names{bound.column});
          window.overlap = std::max(window.overlap, bound.value->earlier_by);
        } else {
          upper.push_back(bound);
        }
      }
    }
    if (choices.size() > 1 && own.size() != 1) return DependsOn(*window.bounds.back());
    AddMissing(columns, own);
  }
  if (columns.empty()) return {};
  if (!window.watermarks.empty() && window.watermarks != columns) {
    return Fail(ErrorKind::kUsage, "has moving bounds on both {} and {}", window.watermarks[0],
                columns[0]);
  }
  window.watermarks = columns;
  return {};
}

bool IsFieldName(std::string_view token) {
  return IsUnknown(token) || (!IsDigit(token[0]) && std::ranges::all_of(token, [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '_' || c == '/';
         }));
}

/// Lets spile's own parser judge, with a stand-in for each unknown.
Result<std::string> Checked(const Names& words) {
  std::string sql;
  for (const std::string& word : words) {
    sql += (sql.empty() || sql.ends_with('(') || word == ")" || word == "," ? "" : " ") + word;
  }
  std::string trial = sql;
  std::ranges::replace_if(trial, [](unsigned char c) { return c >= 0xFE; }, 'x');
  const auto parsed = sql::ParseCondition(trial);
  if (parsed) return sql;
  return Fail(ErrorKind::kUsage, "cannot be written as `where`: {}", parsed.error().message);
}

std::unexpected<Error> Untranslatable(std::string_view token) {
  return Fail(ErrorKind::kUsage, "has {}, which spile cannot translate", Abbreviate(token, 60));
}

/// ABAP ignores trailing blanks, and the copy has none.
std::optional<std::string> AbapConstant(std::string_view token) {
  if (EqualsIgnoringCase(token, "space")) return "''";
  if (token.starts_with('\'')) {
    token.remove_suffix(1);
    return Format("{}'", token.substr(0, token.find_last_not_of(' ') + 1));
  }
  const bool number = token.find_first_not_of("0123456789.-") == std::string_view::npos;
  return number || IsUnknown(token) ? std::optional(Quote(token)) : std::nullopt;
}

/// `startswith(A,'x')` and its kin. Takes them off `tokens`.
std::optional<std::string> ODataSearch(Tokens& tokens) {
  const std::string name = Lower(tokens[0]);
  static const std::map<std::string, std::string> kSearches = {{"startswith", "starts_with"},
                                                               {"endswith", "ends_with"},
                                                               {"contains", "contains"},
                                                               {"substringof", "contains"}};
  if (!kSearches.contains(name) || tokens.size() < 6 || tokens[5] != ")") return std::nullopt;
  const std::string_view column = tokens[name == "substringof" ? 4 : 2];
  const std::string_view text = tokens[name == "substringof" ? 2 : 4];
  if (!IsFieldName(column) || !text.starts_with('\'')) return std::nullopt;
  tokens = tokens.subspan(tokens.size() >= 8 && tokens[6] == "eq" && tokens[7] == "true" ? 8 : 6);
  return Format("{}({}, {})", kSearches.at(name), SqlName(ReplaceAll(column, "/", "_")), text);
}

/// `A eq 'x'`. Takes it off `tokens`.
std::optional<std::string> ODataComparison(Tokens& tokens) {
  const std::string sign = tokens.size() < 3 ? "" : SignOf(tokens[1]);
  if (sign.empty() || !IsFieldName(tokens[0])) return std::nullopt;
  const std::string column = SqlName(ReplaceAll(tokens[0], "/", "_"));
  const std::string literal(tokens[2]);
  const bool word = !IsUnknown(literal) && IsFieldName(literal);
  if (word && !Contains(Names{"null", "true", "false"}, literal)) return std::nullopt;
  const auto value = odata::FromLiteral(literal);
  if (!value && sign != "=" && sign != "<>") return std::nullopt;
  tokens = tokens.subspan(3);
  if (!value) return column + (sign == "=" ? " IS NULL" : " IS NOT NULL");
  const std::string test = Format("{} {} {}", column, sign, Quote(*value));
  // In OData, a null differs from every value.
  return sign == "<>" ? Format("({} OR {} IS NULL)", test, column) : test;
}

}  // namespace

Result<Window> TakeWatermark(std::string_view filter, const Unknowns& unknowns) {
  Window window{.rest = std::string(Trim(filter))};
  const Unknown* varying = unknowns.Varying(filter);
  if (varying == nullptr) return window;
  if (varying->kind == Unknown::Kind::kOpaque) return DependsOn(*varying);
  SPILE_ASSIGN(const auto tokens, TokenizeFilter(filter));
  Names kept;
  std::vector<Bound> upper;
  for (const Tokens part : AndedParts(tokens)) {
    if (unknowns.Varying(TextOf(part)) != nullptr) {
      SPILE_TRY(AddBounds(part, unknowns, window, upper));
    } else {
      kept.emplace_back(TextOf(part));
    }
  }
  for (const Bound& bound : upper) {
    // Reading up to the column's greatest value is how a first run looks.
    if (window.watermarks.empty() && bound.value->greatest_of == bound.column) {
      window.watermarks = {bound.column};
    }
    if (!Contains(window.watermarks, bound.column)) return DependsOn(*bound.value);
  }
  window.rest = Join(kept, " and ");
  return window;
}

Result<std::string> AbapToSql(std::string_view filter) {
  if (IsUnknown(filter)) return std::string(filter);
  SPILE_ASSIGN(const auto tokens, TokenizeFilter(filter));
  static const std::map<std::string, std::string> kKeywords = {
      {"and", "AND"},   {"or", "OR"}, {"not", "NOT"},         {"in", "IN"},
      {"like", "LIKE"}, {"is", "IS"}, {"null", "NULL"},       {"(", "("},
      {")", ")"},       {",", ","},   {"between", "BETWEEN"}, {"escape", "ESCAPE"}};
  Names words;
  bool wants_field = true;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string word = Lower(tokens[i]);
    const std::string sign = SignOf(word);
    const auto constant = AbapConstant(tokens[i]);
    if (kKeywords.contains(word) || (!wants_field && !sign.empty())) {
      words.push_back(sign.empty() ? kKeywords.at(word) : sign);
      const bool of_between = i >= 2 && EqualsIgnoringCase(tokens[i - 2], "between");
      wants_field = wants_field || word == "or" || (word == "and" && !of_between);
    } else if (wants_field && IsFieldName(tokens[i])) {
      words.push_back(SqlName(tokens[i]));
      wants_field = false;
    } else if (!wants_field && constant) {
      words.push_back(*constant);
    } else {
      return Untranslatable(tokens[i]);
    }
  }
  return Checked(words);
}

Result<std::string> ODataToSql(std::string_view filter) {
  SPILE_ASSIGN(const auto all, TokenizeFilter(filter));
  Names words;
  for (Tokens tokens = all; !tokens.empty();) {
    const std::string word = Lower(tokens[0]);
    if (word == "(" || word == ")" || word == "and" || word == "or") {
      words.push_back(word == "and" ? "AND" : word == "or" ? "OR" : word);
      tokens = tokens.subspan(1);
    } else if (auto test = ODataSearch(tokens).or_else([&] { return ODataComparison(tokens); })) {
      words.push_back(*std::move(test));
    } else {
      return Untranslatable(tokens[0]);
    }
  }
  return Checked(words);
}

std::string SqlName(std::string_view name) {
  const bool plain = !name.empty() && !name.contains('/') && !IsUnknown(name) && IsFieldName(name);
  // The parser knows which words SQL keeps for itself.
  const auto parses = [&] {
    return sql::ParseCondition(Format("{} = 1", name)).value_or(Condition()).column == name;
  };
  return plain && parses() ? std::string(name) : Quote(name, '"');
}

}  // namespace spile::importer
