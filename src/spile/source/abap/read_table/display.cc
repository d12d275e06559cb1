#include "spile/source/abap/read_table/display.h"

#include <algorithm>
#include <utility>

namespace spile::abap {
namespace {

constexpr size_t kGroupDigits = 3;

bool IsDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

/// The digits before the decimal mark, which are plain or all in groups of three.
std::optional<std::string> Ungrouped(std::string_view whole, char decimal_mark) {
  if (IsDigits(whole)) return std::string(whole);
  const Names groups = Split(whole, whole.contains(' ') ? ' ' : decimal_mark == '.' ? ',' : '.');
  const auto full = [](const std::string& group) { return group.size() == kGroupDigits; };
  if (groups.empty() || !std::ranges::all_of(groups, IsDigits) || groups.front().starts_with('0') ||
      groups.front().size() > kGroupDigits ||
      !std::all_of(groups.begin() + 1, groups.end(), full)) {
    return std::nullopt;
  }
  return Join(groups, "");
}

/// A number with other decimals than its field's may be rounded, or shifted for its currency.
bool HasItsDecimals(std::string_view text, const Field& field, char decimal_mark) {
  const size_t mark = text.find(decimal_mark);
  const size_t shown = mark == std::string_view::npos ? 0 : text.size() - mark - 1;
  return !field.HasFixedScale() || std::cmp_equal(shown, field.decimals);
}

}  // namespace

/// SAP's six Gregorian formats can be told apart by their marks.
std::optional<std::string> StoredDate(std::string_view text) {
  if (text.size() <= 8 && text.find_first_of("./-") == std::string_view::npos)
    return std::string(text);
  std::string shown(text);
  shown.resize(std::max<size_t>(shown.size(), 10), ' ');
  const auto marked = [&](size_t first, size_t second) {
    return shown.size() == 10 && shown[first] == shown[second] &&
           std::string_view("./-").contains(shown[first]);
  };
  const auto part = [&](size_t at, size_t size) { return shown.substr(at, size); };
  if (marked(2, 5)) {
    return part(6, 4) + (shown[2] == '.' ? part(3, 2) + part(0, 2) : part(0, 2) + part(3, 2));
  }
  // The Islamic and Iranian calendars are written so too, and have these years.
  const bool foreign = shown[4] == '/' && part(0, 2) >= "13" && part(0, 2) <= "15";
  if (marked(4, 7) && !foreign) return part(0, 4) + part(5, 2) + part(8, 2);
  return std::nullopt;
}

std::optional<std::string> StoredTime(std::string_view text) {
  if (text.size() > 8) return std::nullopt;  // A twelve-hour clock cannot show 24:00.
  return ReplaceAll(text, ":", "");
}

std::optional<std::string> StoredNumber(std::string_view text, const Field& field,
                                        char decimal_mark) {
  const std::string sign = text.starts_with('-') ? "-" : "";
  text.remove_prefix(sign.size());
  const std::string_view exponent = text.substr(std::min(text.find_first_of("eE"), text.size()));
  text.remove_suffix(exponent.size());
  const size_t mark = std::min(text.find(decimal_mark), text.size());
  const auto whole = Ungrouped(text.substr(0, mark), decimal_mark);
  if (!whole || (!exponent.empty() && whole->size() != mark)) return std::nullopt;
  // A packed number has an odd count of digits, and so perhaps one more than its length.
  if (field.decimals > 0 && field.HasFixedScale() &&
      std::ssize(*whole) + field.decimals > field.length + 1) {
    return std::nullopt;
  }
  if (mark == text.size()) return sign + *whole + std::string(exponent);
  const std::string_view fraction = text.substr(mark + 1);
  if (!IsDigits(fraction)) return std::nullopt;
  return Format("{}{}.{}{}", sign, *whole, fraction, exponent);
}

Result<std::optional<std::string>> StoredNumber(std::string_view text, const Field& field,
                                                const MarkFinder& find_mark) {
  const auto with_point = StoredNumber(text, field, '.');
  const auto with_comma = StoredNumber(text, field, ',');
  const bool point_fits = with_point && HasItsDecimals(text, field, '.');
  const bool comma_fits = with_comma && HasItsDecimals(text, field, ',');
  if (!point_fits && !comma_fits) return std::nullopt;
  const bool whole_numbers = field.HasFixedScale() && field.decimals == 0;
  if (whole_numbers || !with_point || !with_comma || with_point == with_comma) {
    return point_fits ? with_point : with_comma;
  }
  SPILE_ASSIGN(const char mark, find_mark(field, text));
  return mark == '.' ? with_point : with_comma;
}

std::unexpected<Error> UnknownDisplay(const Field& field, std::string_view shown) {
  return Fail(ErrorKind::kData,
              "column {} comes as '{}', in display settings that spile cannot undo; change the SAP "
              "user's settings, or use `reader: addon`",
              field.name, Abbreviate(shown));
}

}  // namespace spile::abap
