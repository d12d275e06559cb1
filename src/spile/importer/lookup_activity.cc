#include <algorithm>

#include "spile/http/url.h"
#include "spile/importer/activities.h"
#include "spile/importer/filter.h"

namespace spile::importer {
namespace {

/// One word for a shell, in which only settings are expanded.
std::string ShellWord(const std::string& text, ActivityContext& context) {
  context.ProjectText("query", ReplaceAll(text, "$", ""));
  const bool unprintable =
      std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; });
  if (unprintable) context.Refuse("Its query holds a control character.");
  const bool strong = text.find_first_of("\"$`\\!") != std::string::npos;
  const std::string word = context.unknowns().Rewrite(
      text, [&](std::string_view known) { return ReplaceAll(known, "'", strong ? "'\\''" : "'"); },
      [&](const Unknown& setting) {
        const std::string variable = "${" + setting.variable + "}";
        return strong ? "'\"" + variable + "\"'" : variable;
      });
  return strong ? "'" + word + "'" : '"' + word + '"';
}

std::string SqlPath(std::string_view path) { return SqlName(ReplaceAll(Trim(path), "/", "_")); }

std::string SqlOrder(std::string_view order, ActivityContext& context) {
  Names terms;
  for (const std::string& term : Split(order, ',')) {
    Names words = Split(Trim(term), ' ');
    std::erase(words, "");
    const std::string direction = words.size() == 2 ? Lower(words[1]) : "asc";
    if (words.empty() || words.size() > 2 || (direction != "asc" && direction != "desc")) {
      context.Refuse("Its $orderby is not a list of columns.");
    } else {
      terms.push_back(SqlPath(words[0]) + (direction == "desc" ? " DESC" : ""));
    }
  }
  return Join(terms, ", ");
}

}  // namespace

std::string LookupArguments(const SapRead& read, bool first_row, ActivityContext& context) {
  Names columns;
  for (const std::string& column : read.columns) columns.push_back(SqlName(column));
  std::string order;
  std::string limit;
  for (const auto& [name, encoded] : read.options) {
    const std::string option = Lower(name);
    const std::string value = http::Decode(encoded);
    if (option == "$select") {
      for (const std::string& path : Split(value == "*" ? "" : value, ',')) {
        columns.push_back(SqlPath(path));
      }
    } else if (option == "$orderby") {
      order = " ORDER BY " + SqlOrder(value, context);
    } else if (option == "$top" && (ParseInteger(value) || IsUnknown(value))) {
      limit = " LIMIT " + value;
    } else if (name.empty()) {
      context.Refuse("Its query depends on {}.", context.unknowns().In(value)[0]->Explain());
    } else if (option != "$format" && option != "$inlinecount" && option != "$count") {
      context.Refuse("It has {}, which `spile lookup` cannot take.", Abbreviate(name));
    }
  }
  std::string where;
  if (!read.filter.empty()) {
    context.ProjectText("filter", ReplaceAll(read.filter, "$", ""));
    const auto sql = read.abap ? AbapToSql(read.filter) : ODataToSql(http::Decode(read.filter));
    if (!sql) context.Refuse("Its filter {}.", sql.error().message);
    where = " WHERE " + sql.value_or("");
    if (read.abap && std::ranges::any_of(read.filter, IsDigit)) {
      context.Note(
          "In `spile lookup`, write a date as '2024-01-31', and digits with their leading zeros.");
    }
  }
  const std::string chosen = read.count ? "count(*)" : columns.empty() ? "*" : Join(columns, ", ");
  std::string arguments = ShellWord(
      Format("SELECT {} FROM {}{}{}{}", chosen, SqlName(read.object), where, order, limit),
      context);
  for (const auto& [name, value] : read.parameters) {
    arguments += " --param " + ShellWord(name + "=" + value, context);
  }
  return first_row && !read.count ? arguments + " --first-row" : arguments;
}

std::string GreatestOf(const SapRead& read) {
  for (const auto& [name, value] : read.options) {
    const Names words = Split(http::Decode(value), ' ');
    if (Lower(name) == "$orderby" && words.size() == 2 && words[1] == "desc") return words[0];
  }
  return "";
}

}  // namespace spile::importer
