#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace spile {

struct CsvStyle {
  char delimiter = ',';
  char quote = '"';
  char escape = '"';             ///< Within quotes, precedes a quote and itself.
  std::string null_value;        ///< Never quoted, whereas a value that reads the same always is.
  bool escape_formulas = false;  ///< Puts ' before text that a spreadsheet would run.
};

class CsvEncoder {
 public:
  explicit CsvEncoder(CsvStyle style);

  /// Appends a cell, without a delimiter. `is_text` is false for a number, which is no formula.
  void Append(std::optional<std::string_view> cell, bool is_text, std::string& line) const;

 private:
  bool NeedsQuotes(std::string_view text) const;

  CsvStyle style_;
  std::array<bool, 256> special_{};  ///< The bytes that only a quoted cell may hold.
};

}  // namespace spile
