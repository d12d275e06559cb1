#include "spile/destination/files/format.h"

namespace spile::files {

Result<char> Csv::ParseSign(std::string_view text) {
  if (text == "\\t" || text == "tab") return '\t';
  const bool control = text.size() == 1 && text[0] > 0 && text[0] < ' ';
  const bool sign = text.size() == 1 && std::string_view("!\"#$%&'*,/;=?@\\^`|~").contains(text);
  if (sign || (control && text != "\n" && text != "\r")) return text[0];
  return Fail(ErrorKind::kUsage, "it takes one sign, such as , ; | or tab");
}

void Csv::Finish(const settings::MapReader& map) {
  if (!map.IsKnown("escape")) escape = quote;
  if (delimiter == quote || delimiter == escape) {
    map.reader.Reject(map.node, "'delimiter' must differ from 'quote' and 'escape'");
  }
  if (null_value.find_first_of({delimiter, quote, '\r', '\n'}) != std::string::npos) {
    map.Forbid("null_value", "cannot hold the delimiter, a quote or a line break");
  }
}

}  // namespace spile::files
