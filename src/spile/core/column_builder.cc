#include "spile/core/column_builder.h"

#include <charconv>
#include <limits>
#include <new>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_builders.h>

#include "spile/core/arrow_result.h"

namespace spile {
namespace {

using Id = arrow::Type::type;

bool HoldsBytes(Id id) { return id == Id::STRING || id == Id::BINARY; }

}  // namespace

ColumnBuilder::ColumnBuilder(Type type)
    : type_(std::move(type)), id_(type_->id()), scale_(ScaleOf(*type_)) {
  if (id_ == Id::DECIMAL128) {
    limit_ = PowerOfTen(static_cast<const arrow::DecimalType&>(*type_).precision());
  }
  Start();
}

void ColumnBuilder::Start() {
  length_ = 0;
  null_rows_.clear();
  if (HoldsBytes(id_)) std::memset(Extend(values_, sizeof(int32_t)), 0, sizeof(int32_t));
}

[[gnu::noinline]] void ColumnBuilder::Grow(arrow::BufferBuilder& buffer, int64_t more) {
  // As a standard container would, so that appending a cell needs no error path.
  if (!buffer.Reserve(more).ok()) throw std::bad_alloc();
}

void ColumnBuilder::ReserveLike(const arrow::Array& other) {
  const auto& buffers = other.data()->buffers;
  Grow(values_, buffers[1]->size());
  if (HoldsBytes(id_)) Grow(data_, buffers[2]->size() * 9 / 8);
}

void ColumnBuilder::AppendNull() {
  null_rows_.push_back(length_);
  if (HoldsBytes(id_)) return AppendBytes({});
  const int width = id_ == Id::BOOL ? 1 : type_->byte_width();
  std::memset(Extend(values_, width), 0, width);
  ++length_;
}

bool ColumnBuilder::AppendInstant(Micros instant) {
  if (id_ == Id::TIMESTAMP) return AppendValid(instant);
  return id_ == Id::DATE32 && instant % kDay == 0 && AppendValid(DayOf(instant));
}

template <typename T>
bool ColumnBuilder::AppendInteger(std::string_view text) {
  const auto number = ParseScaled(text, 0);
  return number && number->exact && number->value >= std::numeric_limits<T>::min() &&
         number->value <= std::numeric_limits<T>::max() &&
         AppendValid(static_cast<T>(number->value));
}

template <typename T>
bool ColumnBuilder::AppendFloat(std::string_view text) {
  T value = 0;
  text = Trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && AppendValid(value);
}

[[gnu::flatten]] bool ColumnBuilder::AppendDecimal(std::string_view text) {
  const auto number = ParseScaled(text, scale_);
  return number && number->exact && number->value < limit_ && number->value > -limit_ &&
         AppendValid(number->value);
}

bool ColumnBuilder::AppendBoolean(std::string_view text) {
  if (text == "true" || text == "1") return AppendValid<uint8_t>(1);
  return (text == "false" || text == "0") && AppendValid<uint8_t>(0);
}

bool ColumnBuilder::AppendText(std::string_view text) {
  switch (id_) {
    case Id::STRING:
      AppendBytes(text);
      return true;
    case Id::DECIMAL128:
      return AppendDecimal(text);
    case Id::BOOL:
      return AppendBoolean(text);
    case Id::INT8:
      return AppendInteger<int8_t>(text);
    case Id::INT16:
      return AppendInteger<int16_t>(text);
    case Id::INT32:
      return AppendInteger<int32_t>(text);
    case Id::INT64:
      return AppendInteger<int64_t>(text);
    case Id::FLOAT:
      return AppendFloat<float>(text);
    case Id::DOUBLE:
      return AppendFloat<double>(text);
    case Id::BINARY: {
      const auto bytes = ParseHex(text);
      if (bytes) AppendBytes(*bytes);
      return bytes.has_value();
    }
    default: {
      const ParsedTime moment = ParseTimestamp(text);
      return moment.state == ParsedTime::State::kValid && AppendInstant(moment.micros);
    }
  }
}

Result<std::shared_ptr<arrow::Array>> ColumnBuilder::Finish() {
  arrow::BufferVector buffers(HoldsBytes(id_) ? 3 : 2);
  if (!null_rows_.empty()) {
    SPILE_ASSIGN(buffers[0], FromArrow(arrow::AllocateEmptyBitmap(length_)));
    arrow::bit_util::SetBitsTo(buffers[0]->mutable_data(), 0, length_, true);
    for (const int64_t row : null_rows_) arrow::bit_util::ClearBit(buffers[0]->mutable_data(), row);
  }
  SPILE_ASSIGN(buffers[1], FromArrow(values_.Finish(/*shrink_to_fit=*/false)));
  if (id_ == Id::BOOL) {
    SPILE_ASSIGN(buffers[1],
                 FromArrow(arrow::internal::BytesToBits(buffers[1]->span_as<uint8_t>())));
  } else if (HoldsBytes(id_)) {
    SPILE_ASSIGN(buffers[2], FromArrow(data_.Finish(/*shrink_to_fit=*/false)));
  }
  auto data = arrow::ArrayData::Make(type_, length_, std::move(buffers), std::ssize(null_rows_));
  Start();
  return arrow::MakeArray(data);
}

}  // namespace spile
