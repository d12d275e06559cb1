#include "spile/sql/pivot.h"

#include <vector>

#include "spile/core/sql_token.h"
#include "spile/core/text.h"

namespace spile::sql {

// Text is added only before a word, a comma, a semicolon or a closing bracket, and holds no quote,
// comment or line break. So even where this misreads a token, DuckDB divides both texts alike.
std::optional<std::string> WithPivotsListed(std::string_view query) {
  enum class Place { kElsewhere, kSource, kUnlisted, kListed };
  static const Names kEnds = {",", ")", ";", "using", "group", "order", "limit"};
  constexpr char kList[] = " IN (NULL) ";
  std::vector<Place> levels = {Place::kElsewhere};
  std::string listed;
  for (std::string_view rest = query; !rest.empty();) {
    const std::string_view token = TakeSqlToken(rest).text;
    const bool is_member = listed.ends_with('.') && token.size() > 1;  // As in `item.group`.
    const std::string word = is_member ? "" : Lower(token);
    Place& place = levels.back();
    if (word == "pivot") place = Place::kSource;
    if (word == "on" && place == Place::kSource) place = Place::kUnlisted;
    if (word == "in" && place == Place::kUnlisted) place = Place::kListed;
    if (place >= Place::kUnlisted && Contains(kEnds, word)) {
      if (place == Place::kUnlisted) listed += kList;
      place = word == "," ? Place::kUnlisted : Place::kElsewhere;
    }
    listed += token;
    if (word == "(" || word == "[") levels.push_back(Place::kElsewhere);
    if ((word == ")" || word == "]") && levels.size() > 1) levels.pop_back();
  }
  if (levels.back() == Place::kUnlisted) listed += kList;
  return listed == query ? std::nullopt : std::optional(listed);
}

}  // namespace spile::sql
