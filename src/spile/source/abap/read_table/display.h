#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "spile/source/abap/table/dictionary.h"

// ET_DATA shows dates, times and numbers as the user's profile does. These give their stored
// values, or nothing if that cannot be done for certain.
namespace spile::abap {

std::optional<std::string> StoredDate(std::string_view text);
std::optional<std::string> StoredTime(std::string_view text);

/// `text` has its sign in front, and `decimal_mark` is a point or a comma.
std::optional<std::string> StoredNumber(std::string_view text, const Field& field,
                                        char decimal_mark);

/// Tells the decimal mark of a number such as `98.000`, which does not tell it itself.
using MarkFinder = std::function<Result<char>(const Field& field, std::string_view shown)>;

/// Asks `find_mark` only if the number can be read both ways.
Result<std::optional<std::string>> StoredNumber(std::string_view text, const Field& field,
                                                const MarkFinder& find_mark);

std::unexpected<Error> UnknownDisplay(const Field& field, std::string_view shown);

}  // namespace spile::abap
