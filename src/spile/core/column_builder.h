#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include <arrow/buffer_builder.h>

#include "spile/core/calendar.h"
#include "spile/core/column.h"
#include "spile/core/decimal.h"

namespace spile {

/// Builds one Arrow column of a type that `ParseType` knows, with no allocation per cell. An append
/// that returns false would have changed the value, and appends nothing.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type);

  const Type& type() const { return type_; }
  arrow::Type::type id() const { return id_; }
  int64_t length() const { return length_; }

  /// Makes room for as much as `other` holds.
  void ReserveLike(const arrow::Array& other);

  void AppendNull();

  /// For text, which the caller has checked to be UTF-8, and binary.
  [[gnu::always_inline]] void AppendBytes(std::string_view bytes) {
    // Both places are found first, since a write of bytes makes the builder read all anew.
    const auto end = static_cast<int32_t>(data_.length() + std::ssize(bytes));
    uint8_t* const data = Extend(data_, std::ssize(bytes));
    uint8_t* const offset = Extend(values_, sizeof(end));
    ++length_;
    std::memcpy(offset, &end, sizeof(end));
    if (!bytes.empty()) std::memcpy(data, bytes.data(), bytes.size());
  }

  /// For timestamps, and for dates if `instant` is a midnight.
  bool AppendInstant(Micros instant);

  /// Reads the text that `CellText` writes, and other exact spellings of a number.
  bool AppendText(std::string_view text);

  /// Takes the column, leaving the builder empty.
  Result<std::shared_ptr<arrow::Array>> Finish();

 private:
  static constexpr int64_t kPrefetchBytes = 128;

  /// Adds `size` bytes for the caller to fill.
  [[gnu::always_inline]] static uint8_t* Extend(arrow::BufferBuilder& buffer, int64_t size) {
    if (buffer.length() + size > buffer.capacity()) [[unlikely]] {
      Grow(buffer, size);
    }
    uint8_t* const added = buffer.mutable_data() + buffer.length();
    buffer.UnsafeAdvance(size);
    // A decoder fills more buffers in turn than the processor follows by itself.
    __builtin_prefetch(added + size + kPrefetchBytes, 1);
    return added;
  }

  template <typename T>
  bool AppendValid(T value) {
    ++length_;
    std::memcpy(Extend(values_, sizeof(T)), &value, sizeof(T));
    return true;
  }

  static void Grow(arrow::BufferBuilder& buffer, int64_t more);
  void Start();
  template <typename T>
  bool AppendInteger(std::string_view text);
  template <typename T>
  bool AppendFloat(std::string_view text);
  bool AppendDecimal(std::string_view text);
  bool AppendBoolean(std::string_view text);

  Type type_;
  arrow::Type::type id_;
  int scale_ = 0;
  Int128 limit_ = 0;             ///< Every unscaled decimal is smaller.
  arrow::BufferBuilder values_;  ///< Offsets for text and binary; a byte for each boolean.
  arrow::BufferBuilder data_;
  std::vector<int64_t> null_rows_;
  int64_t length_ = 0;
};

}  // namespace spile
