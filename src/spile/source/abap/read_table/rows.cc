#include "spile/source/abap/read_table/rows.h"

#include <algorithm>
#include <utility>

#include "spile/core/surrogates.h"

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

/// SAP's six Gregorian formats can be told apart by their marks. Nothing for any other format.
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

/// Asks `find_mark` only if the number can be read both ways.
Result<std::optional<std::string>> StoredNumberByAnyMark(std::string_view text, const Field& field,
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

bool IsNumeric(StorageType storage) {
  return storage == StorageType::kInteger || storage == StorageType::kPacked ||
         storage == StorageType::kDecfloat || storage == StorageType::kFloat;
}

std::string_view TrimRight(std::string_view text) {
  while (text.ends_with("        ")) text.remove_suffix(8);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Takes off the padding, and moves a number's sign to the front.
std::string_view Unpad(std::string_view cell, StorageType storage, const Rows& rows) {
  if (storage == StorageType::kString) return cell;
  cell = TrimRight(cell);
  if (!IsNumeric(storage)) return cell;
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  if (!cell.ends_with('-')) return cell;
  return rows.Keep("-" + std::string(cell.substr(0, cell.size() - 1)));
}

/// Half-width katakana, the yen sign and the overline.
bool IsOneByteInShiftJis(std::string_view character) {
  return (character >= "\uFF61" && character <= "\uFF9F") || character == "\u00A5" ||
         character == "\u203E";
}

/// Walks through WTF-8 by the units of a `WidthRule`.
class UnitCursor {
 public:
  UnitCursor(std::string_view text, WidthRule rule)
      : text_(text), rule_(rule), ascii_(IsAscii(text)) {}

  /// The byte at which `unit`, which must not go back, begins; the end if the text is shorter.
  size_t Seek(size_t unit) {
    if (ascii_) return std::min(unit, text_.size());
    while (unit_ < unit && byte_ < text_.size()) {
      const auto lead = static_cast<unsigned char>(text_[byte_]);
      const size_t bytes = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
      unit_ += bytes == 1 ? 1 : UnitsOf(text_.substr(byte_, bytes));
      byte_ += bytes;
    }
    split_character_ = split_character_ || unit_ > unit;
    return std::min(byte_, text_.size());
  }

  bool split_character() const { return split_character_; }

 private:
  /// For a character beyond ASCII.
  size_t UnitsOf(std::string_view character) const {
    if (rule_ == WidthRule::kUtf16) return character.size() < 4 ? 1 : 2;
    return rule_ == WidthRule::kShiftJis && IsOneByteInShiftJis(character) ? 1 : 2;
  }

  std::string_view text_;
  WidthRule rule_;
  bool ascii_;
  size_t byte_ = 0;
  size_t unit_ = 0;
  bool split_character_ = false;
};

/// Cuts the last line anew, for a text that was split between two fields within a surrogate pair.
void CutThroughPairs(std::string_view line, std::span<const Slot> slots,
                     const std::vector<StorageType>& storages, Rows& rows) {
  std::u16string units = ToUtf16(line);
  units.resize(slots.back().offset + slots.back().length, u' ');
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::string_view cell = rows.Keep(ToWtf8(units.substr(slots[i].offset, slots[i].length)));
    rows.columns[i].back() = Unpad(cell, storages[i], rows);
  }
}

Result<std::string_view> ToStoredValue(std::string_view cell, const Field& field,
                                       StorageType storage, const MarkFinder& find_mark,
                                       const Rows& rows) {
  cell = Unpad(cell, storage, rows);
  std::optional<std::string> stored;
  if (storage == StorageType::kDate) {
    stored = StoredDate(cell);
  } else if (storage == StorageType::kTime) {
    stored = StoredTime(cell);
  } else if (storage == StorageType::kUtcLong) {
    stored = ReplaceAll(cell, ",", ".");
  } else if (IsNumeric(storage)) {
    SPILE_ASSIGN(stored, StoredNumberByAnyMark(cell, field, find_mark));
  } else {
    return cell;
  }
  if (stored) return TrimRight(rows.Keep(*std::move(stored)));
  return UnknownDisplay(field, cell);
}

std::vector<StorageType> Prepare(const FieldList& fields, size_t count, Rows& rows) {
  std::vector<StorageType> storages;
  for (const Field* field : fields) {
    storages.push_back(field->storage());
    rows.columns.emplace_back().reserve(count);
  }
  return storages;
}

}  // namespace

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

std::unexpected<Error> UnknownDisplay(const Field& field, std::string_view shown) {
  return Fail(ErrorKind::kData,
              "column {} comes as '{}', in display settings that spile cannot undo; change the SAP "
              "user's settings, or use `reader: addon`",
              field.name, Abbreviate(shown));
}

bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= c;
  return bits < 0x80;
}

Result<Rows> CutLines(std::span<const std::string_view> lines, const FieldList& fields,
                      std::span<const Slot> slots, WidthRule rule) {
  Rows rows;
  const std::vector<StorageType> storages = Prepare(fields, lines.size(), rows);
  for (const std::string_view line : lines) {
    UnitCursor cursor(line, rule);
    for (size_t i = 0; i < slots.size(); ++i) {
      const size_t begin = cursor.Seek(slots[i].offset);
      const size_t end = cursor.Seek(slots[i].offset + slots[i].length);
      rows.columns[i].push_back(Unpad(line.substr(begin, end - begin), storages[i], rows));
    }
    if (!cursor.split_character()) continue;
    if (rule != WidthRule::kUtf16) {
      return Fail(ErrorKind::kData, "a character lies across two columns in '{}'",
                  Abbreviate(line));
    }
    CutThroughPairs(line, slots, storages, rows);
  }
  return rows;
}

Result<Rows> SplitLines(std::span<const std::string_view> lines, const FieldList& fields,
                        std::string_view delimiter, const MarkFinder& find_mark) {
  Rows rows{.delimited = true};
  const std::vector<StorageType> storages = Prepare(fields, lines.size(), rows);
  for (const std::string_view line : lines) {
    std::string_view rest = line;
    for (size_t i = 0; i < fields.size(); ++i) {
      const size_t end = rest.find(delimiter);
      if ((end == std::string_view::npos) != (i + 1 == fields.size())) {
        return Fail(ErrorKind::kMalformed, "the columns of '{}' cannot be told apart",
                    Abbreviate(line));
      }
      SPILE_ASSIGN(rows.columns[i].emplace_back(),
                   ToStoredValue(rest.substr(0, end), *fields[i], storages[i], find_mark, rows));
      if (end != std::string_view::npos) rest.remove_prefix(end + delimiter.size());
    }
  }
  return rows;
}

}  // namespace spile::abap
