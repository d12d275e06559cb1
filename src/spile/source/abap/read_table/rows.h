#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {

/// ET_DATA shows numbers as the user's profile does. This gives the stored value, if that is
/// certain. `text` has its sign in front, and `decimal_mark` is a point or a comma.
std::optional<std::string> StoredNumber(std::string_view text, const Field& field,
                                        char decimal_mark);

/// Tells the decimal mark of a number such as `98.000`, which does not tell it itself.
using MarkFinder = std::function<Result<char>(const Field& field, std::string_view shown)>;

std::unexpected<Error> UnknownDisplay(const Field& field, std::string_view shown);

using FieldList = std::vector<const Field*>;

/// What one call of the read function gave, as stored values. Unless it is `delimited`, numbers,
/// floats and bytes may have lost digits on the way.
struct Rows {
  std::vector<std::vector<std::string_view>> columns;  ///< One for each field asked for.
  bool delimited = false;

  std::shared_ptr<void> lines;  ///< Holds the cells, except for those in `rewritten`.
  std::shared_ptr<std::deque<std::string>> rewritten = std::make_shared<std::deque<std::string>>();

  size_t size() const { return columns.front().size(); }
  std::string_view Keep(std::string text) const { return rewritten->emplace_back(std::move(text)); }
};

bool IsAscii(std::string_view text);

/// What a line's offsets count. A system without Unicode counts bytes.
enum class WidthRule {
  kUtf16,       ///< Also right for a code page of single bytes.
  kDoubleByte,  ///< Two for each character beyond ASCII.
  kShiftJis,    ///< The same, but for half-width characters.
};

/// Where a value lies in a line.
struct Slot {
  size_t offset = 0;
  size_t length = 0;
};

/// Cuts lines of DATA, which may lack their trailing blanks, at ascending `slots`.
Result<Rows> CutLines(std::span<const std::string_view> lines, const FieldList& fields,
                      std::span<const Slot> slots, WidthRule rule);

/// Splits lines of ET_DATA, undoing the user's display settings. Fails with `kMalformed` if a value
/// holds the delimiter.
Result<Rows> SplitLines(std::span<const std::string_view> lines, const FieldList& fields,
                        std::string_view delimiter, const MarkFinder& find_mark);

}  // namespace spile::abap
