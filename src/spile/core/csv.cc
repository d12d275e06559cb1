#include "spile/core/csv.h"

#include <algorithm>

#include "spile/core/text.h"

namespace spile {
namespace {

bool LooksLikeFormula(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  return !trimmed.empty() && std::string_view("=+-@").contains(trimmed.front());
}

}  // namespace

CsvEncoder::CsvEncoder(CsvStyle style) : style_(std::move(style)) {
  // Spreadsheets in many languages split at semicolons and tabs.
  for (const char c : {style_.delimiter, style_.quote, style_.escape, ';', '\t', '\r', '\n'}) {
    special_[static_cast<unsigned char>(c)] = true;
  }
}

bool CsvEncoder::NeedsQuotes(std::string_view text) const {
  // Some readers trim blanks.
  return text.empty() || text == style_.null_value || text.front() == ' ' || text.back() == ' ' ||
         std::ranges::any_of(text, [&](unsigned char c) { return special_[c]; });
}

void CsvEncoder::Append(std::optional<std::string_view> cell, bool is_text,
                        std::string& line) const {
  if (!cell) {
    line += style_.null_value;
  } else if (style_.escape_formulas && is_text && LooksLikeFormula(*cell)) {
    Append("'" + std::string(*cell), is_text, line);
  } else if (!NeedsQuotes(*cell)) {
    line += *cell;
  } else {
    line += style_.quote;
    for (const char c : *cell) {
      if (c == style_.quote || c == style_.escape) line += style_.escape;
      line += c;
    }
    line += style_.quote;
  }
}

}  // namespace spile
