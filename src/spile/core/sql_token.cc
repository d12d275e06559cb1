#include "spile/core/sql_token.h"

#include <algorithm>
#include <cctype>

#include "spile/core/text.h"

namespace spile {
namespace {

/// DuckDB takes these for blanks, and any other character beyond ASCII for a letter.
bool StartsWithWideBlank(std::string_view sql) {
  const std::string_view sign = sql.substr(0, 3);
  return sign.starts_with("\u00A0") || (sign >= "\u2000" && sign <= "\u200F") || sign == "\u202F" ||
         sign == "\u205F" || sign == "\u2060" || sign == "\u3000" || sign == "\uFEFF";
}

size_t EndOfWord(std::string_view sql, size_t at, bool with_dollars) {
  for (; at < sql.size() && !StartsWithWideBlank(sql.substr(at)); ++at) {
    const auto c = static_cast<unsigned char>(sql[at]);
    if (c < 0x80 && std::isalnum(c) == 0 && c != '_' && (c != '$' || !with_dollars)) break;
  }
  return at;
}

/// Where a text goes on after a closing quote: past a second quote, or one on a later line.
/// Zero if it does not.
size_t ContinuationOf(std::string_view sql, size_t at) {
  const size_t start = at;
  bool broken = false;
  while (at < sql.size()) {
    if (sql.substr(at).starts_with("--")) {
      at = sql.find_first_of("\r\n", at);
    } else if (std::string_view(" \t\f\r\n").contains(sql[at])) {
      broken |= sql[at] == '\r' || sql[at] == '\n';
      ++at;
    } else {
      return sql[at] == '\'' && (broken || at == start) ? at + 1 : 0;
    }
  }
  return 0;
}

/// In `E'...'`, and in whatever continues it, a backslash escapes a quote.
size_t EndOfEscapedText(std::string_view sql) {
  for (size_t at = 2; at < sql.size();) {
    if (sql[at] != '\'') {
      at += sql[at] == '\\' ? 2 : 1;
    } else if (const size_t next = ContinuationOf(sql, at + 1); next > 0) {
      at = next;
    } else {
      return at + 1;
    }
  }
  return sql.size();
}

size_t EndOfNestedComment(std::string_view sql) {
  size_t at = 2;
  for (int depth = 1; depth > 0 && at < sql.size();) {
    const std::string_view pair = sql.substr(at, 2);
    const int step = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
    depth += step;
    at += step == 0 ? 1 : 2;
  }
  return at;
}

SqlToken FirstSqlToken(std::string_view sql) {
  using enum SqlToken::Kind;
  const auto enclosed_by = [&](std::string_view quote) {
    return sql.substr(0, std::min(sql.find(quote, quote.size()), sql.size()) + quote.size());
  };
  if (sql.starts_with("--")) return {kComment, sql.substr(0, sql.find_first_of("\r\n"))};
  if (sql.starts_with("/*")) return {kComment, sql.substr(0, EndOfNestedComment(sql))};
  if (sql.starts_with('"')) return {kQuotedName, enclosed_by("\"")};
  if (sql.starts_with('\'')) return {kText, enclosed_by("'")};
  if (sql.starts_with("E'") || sql.starts_with("e'")) {
    return {kText, sql.substr(0, EndOfEscapedText(sql))};
  }
  if (sql.starts_with('$')) {
    const size_t end = EndOfWord(sql, 1, /*with_dollars=*/false);
    const bool is_tag = sql.substr(end).starts_with('$') && !IsDigit(sql[1]);
    return is_tag ? SqlToken{kText, enclosed_by(sql.substr(0, end + 1))}
                  : SqlToken{kWord, sql.substr(0, end)};
  }
  if (StartsWithWideBlank(sql)) return {kOther, sql.substr(0, sql.starts_with("\u00A0") ? 2 : 3)};
  const size_t end = EndOfWord(sql, 0, /*with_dollars=*/!IsDigit(sql[0]));
  return {end == 0 ? kOther : kWord, sql.substr(0, std::max<size_t>(end, 1))};
}

}  // namespace

SqlToken TakeSqlToken(std::string_view& sql) {
  const SqlToken token = FirstSqlToken(sql);
  sql.remove_prefix(token.text.size());
  return token;
}

}  // namespace spile
