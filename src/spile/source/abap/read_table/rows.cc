#include "spile/source/abap/read_table/rows.h"

#include <algorithm>
#include <optional>

namespace spile::abap {
namespace {

bool IsNumeric(Form form) {
  return form == Form::kInteger || form == Form::kPacked || form == Form::kDecfloat ||
         form == Form::kFloat;
}

std::string_view TrimRight(std::string_view text) {
  while (text.ends_with("        ")) text.remove_suffix(8);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Takes off the padding, and moves a number's sign to the front.
std::string_view Unpad(std::string_view cell, Form form, const Rows& rows) {
  if (form == Form::kString) return cell;
  cell = TrimRight(cell);
  if (!IsNumeric(form)) return cell;
  while (cell.starts_with(' ')) cell.remove_prefix(1);
  if (!cell.ends_with('-')) return cell;
  return rows.Keep("-" + std::string(cell.substr(0, cell.size() - 1)));
}

/// Walks through UTF-8 by UTF-16 units.
class UnitCursor {
 public:
  explicit UnitCursor(std::string_view text) : text_(text), ascii_(IsAscii(text)) {}

  /// The byte at which `unit`, which must not go back, begins; the end if the text is shorter.
  size_t Seek(size_t unit) {
    if (ascii_) return std::min(unit, text_.size());
    while (unit_ < unit && byte_ < text_.size()) {
      const auto lead = static_cast<unsigned char>(text_[byte_]);
      byte_ += lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
      unit_ += lead < 0xF0 ? 1 : 2;
    }
    split_pair_ = split_pair_ || unit_ > unit;
    return std::min(byte_, text_.size());
  }

  bool split_pair() const { return split_pair_; }

 private:
  std::string_view text_;
  bool ascii_;
  size_t byte_ = 0;
  size_t unit_ = 0;
  bool split_pair_ = false;
};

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

/// The field's decimals tell the decimal mark from those that group digits.
std::optional<std::string> StoredNumber(std::string_view text, int decimals) {
  std::string digits;
  size_t after_mark = 0;
  for (const char c : text) {
    if (c == '.' || c == ',' || c == ' ') {
      after_mark = digits.size();
    } else {
      digits += c;
    }
  }
  if (decimals == 0) return digits;
  if (after_mark == 0 || std::ssize(digits) != static_cast<int64_t>(after_mark) + decimals) {
    return std::nullopt;
  }
  return digits.insert(after_mark, ".");
}

Result<std::string_view> Undisplay(std::string_view cell, const Field& field, Form form,
                                   const Rows& rows) {
  cell = Unpad(cell, form, rows);
  std::optional<std::string> stored;
  if (form == Form::kDate) {
    stored = StoredDate(cell);
  } else if (form == Form::kTime) {
    stored = StoredTime(cell);
  } else if (form == Form::kInteger || form == Form::kPacked || field.HasFixedScale()) {
    stored = StoredNumber(cell, field.decimals);
  } else if (IsNumeric(form) || form == Form::kUtcLong) {
    stored = ReplaceAll(cell, ",", ".");
  } else {
    return cell;
  }
  if (stored) return TrimRight(rows.Keep(*std::move(stored)));
  return Fail(ErrorKind::kData,
              "column {} comes as '{}', in display settings that spile cannot undo; change the SAP "
              "user's settings, or use `reader: addon`",
              field.name, Excerpt(cell));
}

std::vector<Form> Prepare(const FieldList& fields, size_t count, Rows& rows) {
  std::vector<Form> forms;
  for (const Field* field : fields) {
    forms.push_back(field->form());
    rows.columns.emplace_back().reserve(count);
  }
  return forms;
}

}  // namespace

bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= c;
  return bits < 0x80;
}

Result<Rows> CutLines(std::span<const std::string_view> lines, const FieldList& fields,
                      std::span<const Slot> slots) {
  Rows rows;
  const std::vector<Form> forms = Prepare(fields, lines.size(), rows);
  for (const std::string_view line : lines) {
    UnitCursor cursor(line);
    for (size_t i = 0; i < slots.size(); ++i) {
      const size_t begin = cursor.Seek(slots[i].offset);
      const size_t end = cursor.Seek(slots[i].offset + slots[i].length);
      rows.columns[i].push_back(Unpad(line.substr(begin, end - begin), forms[i], rows));
    }
    if (cursor.split_pair()) {
      return Fail(ErrorKind::kData, "a character lies across two columns in '{}'", Excerpt(line));
    }
  }
  return rows;
}

Result<Rows> SplitLines(std::span<const std::string_view> lines, const FieldList& fields,
                        std::string_view delimiter) {
  Rows rows{.delimited = true};
  const std::vector<Form> forms = Prepare(fields, lines.size(), rows);
  for (const std::string_view line : lines) {
    std::string_view rest = line;
    for (size_t i = 0; i < fields.size(); ++i) {
      const size_t end = rest.find(delimiter);
      if ((end == std::string_view::npos) != (i + 1 == fields.size())) {
        return Fail(ErrorKind::kMalformed, "the columns of '{}' cannot be told apart",
                    Excerpt(line));
      }
      SPILE_ASSIGN(rows.columns[i].emplace_back(),
                   Undisplay(rest.substr(0, end), *fields[i], forms[i], rows));
      if (end != std::string_view::npos) rest.remove_prefix(end + delimiter.size());
    }
  }
  return rows;
}

}  // namespace spile::abap
