#include "spile/source/abap/table/page_builder.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <arrow/array/array_base.h>
#include <arrow/type.h>

#include "spile/core/cell.h"
#include "spile/core/surrogates.h"

namespace spile::abap {
namespace {

using Id = arrow::Type::type;
using State = ParsedTime::State;
using Outcome = std::optional<ValueError>;

constexpr std::nullopt_t kFine = std::nullopt;

bool AllDigits(std::string_view text) { return std::ranges::all_of(text, IsDigit); }

int TwoDigits(const char* at) { return (at[0] - '0') * 10 + (at[1] - '0'); }

Outcome Null(ColumnBuilder& builder) {
  builder.AppendNull();
  return kFine;
}

Outcome Fits(bool appended) { return appended ? kFine : Outcome(ValueError::kDoesNotFit); }

Outcome AppendDate(std::string_view text, ColumnBuilder& builder) {
  if (text.empty() || text == "00000000") return Null(builder);
  if (text.size() != 8 || !AllDigits(text)) return ValueError::kImpossible;
  const char* at = text.data();
  const auto days =
      DaysOf(TwoDigits(at) * 100 + TwoDigits(at + 2), TwoDigits(at + 4), TwoDigits(at + 6));
  return days ? Fits(builder.AppendInstant(*days * kDay)) : ValueError::kImpossible;
}

Outcome AppendTimeOfDay(std::string_view text, ColumnBuilder& builder) {
  if (text.empty()) return Null(builder);
  if (text.size() != 6 || !AllDigits(text) || text[2] > '5' || text[4] > '5' || text > "240000") {
    return ValueError::kImpossible;
  }
  const std::array clock = {text[0], text[1], ':', text[2], text[3], ':', text[4], text[5]};
  builder.AppendBytes({clock.data(), clock.size()});
  return kFine;
}

ParsedTime ParseTime(const Field& field, StorageType storage, std::string_view text) {
  constexpr int kStampDigits = 14;
  if (storage == StorageType::kUtcLong) return ParseTimestamp(ReplaceAll(text, ",", "."));
  const size_t digits = std::min(text.find('.'), text.size());
  if (storage != StorageType::kPacked || field.length - field.decimals < kStampDigits ||
      digits >= kStampDigits) {
    return ParseStamp(text);
  }
  return ParseStamp(std::string(kStampDigits - digits, '0').append(text));  // Numbers drop zeros.
}

Outcome AppendTime(const ParsedTime& time, ColumnBuilder& builder) {
  if (time.state == State::kUnset) return Null(builder);
  if (time.state != State::kValid) return ValueError::kImpossible;
  return Fits(builder.AppendInstant(time.micros));
}

/// One spelling for each decimal floating-point number, however SAP wrote it.
std::optional<std::string> PlainDecfloat(std::string_view text) {
  constexpr int64_t kMaxZeros = 34;
  text = Trim(text);
  const std::string sign = text.starts_with('-') || text.ends_with('-') ? "-" : "";
  if (!sign.empty()) text = text.substr(text.starts_with('-') ? 1 : 0, text.size() - 1);
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  const auto exponent =
      mark == text.size() ? 0 : ParseInteger(ReplaceAll(text.substr(mark + 1), "+", ""));
  std::string digits(text.substr(0, mark));
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!exponent || *exponent < -10'000 || *exponent > 10'000 || digits.empty() ||
      !AllDigits(digits)) {
    return std::nullopt;
  }
  const size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  digits = digits.substr(first, digits.find_last_not_of('0') + 1 - first);
  const int64_t whole = static_cast<int64_t>(point) - static_cast<int64_t>(first) + *exponent;
  if (std::abs(whole) > kMaxZeros) {
    if (digits.size() > 1) digits.insert(1, ".");
    return Format("{}{}E{:+}", sign, digits, whole - 1);
  }
  if (whole <= 0) return sign + "0." + std::string(-whole, '0') + digits;
  if (whole < std::ssize(digits)) return sign + digits.insert(whole, ".");
  return sign + digits.append(whole - std::ssize(digits), '0');
}

/// For the rarer pairs of storage type and column type, most of which come from `types`.
Outcome AppendConverted(const Field& field, StorageType storage, std::string_view text,
                        ColumnBuilder& builder) {
  const Id id = builder.id();
  if (id == Id::DATE32 || id == Id::TIMESTAMP)
    return AppendTime(ParseTime(field, storage, text), builder);
  if (id == Id::BOOL && storage == StorageType::kText && (text == "X" || text.empty())) {
    return Fits(builder.AppendText(text.empty() ? "false" : "true"));
  }
  if (id != Id::STRING) {
    return text.empty() && id != Id::BINARY ? Null(builder) : Fits(builder.AppendText(text));
  }
  std::optional<std::string> plain;
  if (storage == StorageType::kUtcLong) {
    plain = ReplaceAll(ReplaceAll(text, ",", "."), "T", " ");
  } else if (storage == StorageType::kFloat) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end()) plain = Format("{}", number);
  } else if (storage == StorageType::kDecfloat) {
    plain = PlainDecfloat(text);
  } else if (const auto number = ParseScaled(text, field.decimals); number && number->exact) {
    plain = FormatScaled(number->value, field.decimals);
  }
  return Fits(plain && builder.AppendText(*plain));
}

/// Whether no other stored value of a key column converts to the same cell.
bool IsDistinct(const Field& field, StorageType storage, Id id, std::string_view text) {
  const bool numeric = storage == StorageType::kInteger || storage == StorageType::kPacked ||
                       storage == StorageType::kDecfloat;
  if (id == Id::DATE32 || id == Id::TIMESTAMP) {
    const ParsedTime time = ParseTime(field, storage, text);
    if (time.cut || (time.micros % kDay == 0 &&
                     text.substr(std::min<size_t>(8, text.size())).starts_with("24"))) {
      return false;
    }
    return numeric || storage == StorageType::kUtcLong ||
           (std::ssize(text) == field.length && (time.state != State::kUnset || AllDigits(text)));
  }
  if (id == Id::FLOAT || id == Id::DOUBLE)
    return storage == StorageType::kFloat && id == Id::DOUBLE;
  if (id == Id::STRING || numeric || storage == StorageType::kBytes) return true;
  if (id == Id::BOOL) return text.empty() || text == "X";
  return text.empty() || (std::ssize(text) == field.length && AllDigits(text));
}

/// Appends one cell to `builder` for each stored value. A bad value becomes null.
void AppendValues(const Field& field, const Column& column, Cells values, ColumnBuilder& builder,
                  BatchBuilder& batch) {
  const bool in_key = batch.IsKey(column);
  // One loop for each kind of column, so that nothing is decided per cell.
  const auto each = [&](auto append) {
    for (const std::string_view& text : values) {
      if (const Outcome error = append(text)) [[unlikely]] {
        builder.AppendNull();
        batch.Reject(column, &text - values.data(), *error, text);
      }
    }
  };
  const StorageType storage = field.storage();
  const Id id = builder.id();
  const bool number = storage == StorageType::kInteger || storage == StorageType::kPacked;
  const bool textual = !number && storage != StorageType::kDecfloat &&
                       storage != StorageType::kFloat && storage != StorageType::kUtcLong;
  if (column.time_of_day) return each([&](auto text) { return AppendTimeOfDay(text, builder); });
  if (id == Id::STRING && textual) {
    return each([&](std::string_view text) {
      builder.AppendBytes(text);
      return Outcome();
    });
  }
  if (number && IsExactNumber(*column.type)) {
    return each([&](std::string_view text) { return Fits(builder.AppendText(text)); });
  }
  if (storage == StorageType::kDate && id == Id::DATE32 && !in_key) {
    return each([&](std::string_view text) { return AppendDate(text, builder); });
  }
  return each([&](std::string_view text) -> Outcome {
    if (in_key && !IsDistinct(field, storage, id, text)) return ValueError::kAmbiguous;
    return AppendConverted(field, storage, text, builder);
  });
}

}  // namespace

Status PageBuilder::Set(size_t column, Cells cells) {
  const Column& described = layout_.columns[column];
  ColumnBuilder builder(described.type);
  AppendValues(*layout_.fields[column], described, cells, builder, batch_);
  SPILE_ASSIGN(arrays_[column], builder.Finish());
  // One search of the whole column for half characters is faster than one for each cell.
  const arrow::Array& texts = *arrays_[column];
  if (builder.id() != Id::STRING || !HasSurrogate(std::string_view(*texts.data()->buffers[2]))) {
    return {};
  }
  for (int64_t row = 0; row < rows_; ++row) {
    const std::string_view text = CellBytes(texts, row);
    if (HasSurrogate(text)) batch_.Reject(described, row, ValueError::kHalfCharacter, text);
    if (HasSurrogate(text) || texts.IsNull(row)) {
      builder.AppendNull();
    } else {
      builder.AppendBytes(text);
    }
  }
  SPILE_ASSIGN(arrays_[column], builder.Finish());
  return {};
}

}  // namespace spile::abap
