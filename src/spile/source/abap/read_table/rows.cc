#include "spile/source/abap/read_table/rows.h"

#include <algorithm>
#include <optional>

#include "spile/core/surrogates.h"

namespace spile::abap {
namespace {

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
    SPILE_ASSIGN(stored, StoredNumber(cell, field, find_mark));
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
