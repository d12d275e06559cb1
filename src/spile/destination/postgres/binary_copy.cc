#include "spile/destination/postgres/binary_copy.h"

#include <array>
#include <bit>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/cell.h"

namespace spile::postgres {
namespace {

using Id = arrow::Type::type;

/// The signature, no flags, and no extension.
constexpr std::string_view kHeader{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};

constexpr int32_t kEpochDays = 10'957;  // PostgreSQL counts from the year 2000.
constexpr Micros kEpoch = kEpochDays * kDay;
constexpr size_t kBytesPerMessage = 64 << 10;
constexpr size_t kBytesPerBatch = 4 << 20;

static_assert(std::endian::native == std::endian::little);

template <typename T>
void Put(std::string& bytes, T number) {
  number = std::byteswap(number);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
}

template <typename T>
void PutField(std::string& bytes, T number) {
  Put<int32_t>(bytes, sizeof(T));
  Put(bytes, number);
}

/// A numeric is a list of base-10,000 digits. The decimal point falls between two of them.
void PutNumeric(std::string& bytes, Int128 value, int scale) {
  constexpr int kBase = 10'000;
  std::array<uint16_t, 12> digits{};  // The least first.
  int count = 0;
  const auto split = [&](auto rest) {
    if (const int odd = scale % 4; odd > 0) {
      const auto unit = static_cast<unsigned>(PowerOfTen(odd));
      digits[count++] = static_cast<uint16_t>(rest % unit * (kBase / unit));
      rest /= unit;
    }
    for (; rest > 0; rest /= kBase) digits[count++] = static_cast<uint16_t>(rest % kBase);
  };
  const Int128 size = value < 0 ? -value : value;
  size <= UINT64_MAX ? split(static_cast<uint64_t>(size)) : split(size);
  Put<int32_t>(bytes, 8 + 2 * count);
  Put(bytes, static_cast<int16_t>(count));
  Put(bytes, static_cast<int16_t>(count - 1 - (scale + 3) / 4));
  Put<int16_t>(bytes, value < 0 ? 0x4000 : 0);
  Put(bytes, static_cast<int16_t>(scale));
  while (count > 0) Put(bytes, digits[--count]);
}

void PutCell(std::string& bytes, const arrow::Array& column, int64_t row,
             const arrow::DataType& type) {
  if (column.IsNull(row)) return Put<int32_t>(bytes, -1);
  switch (type.id()) {
    case Id::BOOL:
      return PutField(bytes, static_cast<int8_t>(CellNumber(column, row)));
    case Id::INT8:
    case Id::INT16:
      return PutField(bytes, static_cast<int16_t>(CellNumber(column, row)));
    case Id::INT32:
      return PutField(bytes, static_cast<int32_t>(CellNumber(column, row)));
    case Id::INT64:
      return PutField(bytes, static_cast<int64_t>(CellNumber(column, row)));
    case Id::FLOAT:
      return PutField(bytes, std::bit_cast<int32_t>(static_cast<float>(CellFloat(column, row))));
    case Id::DOUBLE:
      return PutField(bytes, std::bit_cast<int64_t>(CellFloat(column, row)));
    case Id::DECIMAL128:
      return PutNumeric(bytes, CellNumber(column, row), ScaleOf(type));
    // What wraps around in these two lies beyond PostgreSQL's calendar, and is refused there.
    case Id::DATE32:
      return PutField(bytes, static_cast<int32_t>(CellNumber(column, row) - kEpochDays));
    case Id::TIMESTAMP:
      return PutField(bytes, static_cast<int64_t>(CellNumber(column, row) - kEpoch));
    default:
      const std::string_view text = CellBytes(column, row);
      const bool json = type.num_fields() > 0;
      Put(bytes, static_cast<int32_t>(text.size() + (json ? 1 : 0)));
      if (json) bytes += '\1';  // The version of jsonb's format.
      bytes += text;
  }
}

/// Takes a number from the front of `bytes`, unless they are too few.
template <typename T>
std::optional<T> Take(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T number;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return std::byteswap(number);
}

bool AppendCell(ColumnBuilder& column, std::string_view cell) {
  std::optional<Int128> instant;
  if (column.id() == Id::DATE32) {
    instant = Take<int32_t>(cell).transform([](Int128 days) { return days * kDay; });
  } else if (column.id() == Id::TIMESTAMP) {
    instant = Take<int64_t>(cell);
  } else if (column.id() == Id::BINARY) {
    column.AppendBytes(cell);
    return true;
  } else {
    return column.AppendText(cell);
  }
  // The extremes are `infinity` and `-infinity`.
  return instant && *instant > INT64_MIN && *instant + kEpoch < INT64_MAX &&
         column.AppendInstant(static_cast<Micros>(*instant + kEpoch));
}

}  // namespace

CopyEncoder::CopyEncoder(Schema schema, std::function<Status(std::string_view)> sink)
    : schema_(std::move(schema)), sink_(std::move(sink)), bytes_(kHeader) {}

Status CopyEncoder::Write(const Batch& batch) {
  const arrow::ArrayVector& columns = batch->columns();
  const arrow::FieldVector& fields = schema_->fields();
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    Put(bytes_, static_cast<int16_t>(columns.size()));
    for (size_t i = 0; i < columns.size(); ++i)
      PutCell(bytes_, *columns[i], row, *fields[i]->type());
    if (bytes_.size() >= kBytesPerMessage) SPILE_TRY(Flush());
  }
  return {};
}

Status CopyEncoder::Finish() {
  Put<int16_t>(bytes_, -1);
  return Flush();
}

Status CopyEncoder::Flush() {
  SPILE_TRY(sink_(bytes_));
  bytes_.clear();
  return {};
}

bool IsReadAsStored(const arrow::DataType& type) {
  return type.id() == Id::STRING || type.id() == Id::BINARY || type.id() == Id::DATE32 ||
         type.id() == Id::TIMESTAMP;
}

CopyDecoder::CopyDecoder(Schema schema, BatchSink sink)
    : schema_(std::move(schema)), sink_(std::move(sink)) {
  columns_.reserve(schema_->num_fields());
  for (const auto& field : schema_->fields()) columns_.emplace_back(field->type());
}

Status CopyDecoder::Read(std::string_view message) {
  const auto garbled = [] { return Fail(ErrorKind::kMalformed, "PostgreSQL sent a garbled row"); };
  if (!std::exchange(begun_, true)) {
    if (!message.starts_with(kHeader)) return garbled();
    message.remove_prefix(kHeader.size());
  }
  bytes_ += message.size();
  const auto count = Take<int16_t>(message);
  if (count == -1) return {};
  if (count != std::ssize(columns_)) return garbled();
  for (ColumnBuilder& column : columns_) {
    const auto size = Take<int32_t>(message);
    if (size == -1) {
      column.AppendNull();
      continue;
    }
    if (!size || *size < 0 || *size > std::ssize(message)) return garbled();
    const std::string_view cell = message.substr(0, *size);
    if (!AppendCell(column, cell)) {
      return Fail(ErrorKind::kData, "another program has stored {}, which is not a valid {}",
                  IsReadAsStored(*column.type()) ? "infinity" : Abbreviate(cell),
                  TypeName(*column.type()));
    }
    message.remove_prefix(*size);
  }
  return bytes_ >= kBytesPerBatch ? Flush() : Status();
}

Status CopyDecoder::Flush() {
  const int64_t rows = columns_.front().length();
  if (rows == 0) return {};
  arrow::ArrayVector arrays;
  for (ColumnBuilder& column : columns_) {
    SPILE_ASSIGN(arrays.emplace_back(), column.Finish());
  }
  bytes_ = 0;
  return sink_(arrow::RecordBatch::Make(schema_, rows, std::move(arrays)));
}

}  // namespace spile::postgres
