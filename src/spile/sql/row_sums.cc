#include "spile/sql/row_sums.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

namespace spile::sql {
namespace {

constexpr uint64_t kMaxBuckets = 1 << 20;
constexpr uint64_t kBucketsPerRow = 4;

void AddUnlessNull(const arrow::Array& column, RowHasher& hasher, const auto& block_at) {
  if (column.null_count() == 0) return hasher.AddColumn(block_at);
  const uint8_t* validity = column.null_bitmap_data();
  hasher.AddColumn([&, offset = column.offset()](size_t row) {
    return arrow::bit_util::GetBit(validity, offset + row) ? block_at(row) : kNullBlock;
  });
}

template <typename Value>
void AddNumbers(const arrow::Array& column, RowHasher& hasher) {
  const auto* values = column.data()->GetValues<Value>(1);
  AddUnlessNull(column, hasher, [values](size_t row) { return BlockOf(values[row]); });
}

void AddBooleans(const arrow::Array& column, RowHasher& hasher) {
  const auto& values = static_cast<const arrow::BooleanArray&>(column);
  AddUnlessNull(column, hasher,
                [&](size_t row) { return BlockOf(values.Value(static_cast<int64_t>(row))); });
}

void AddTexts(const arrow::Array& column, RowHasher& hasher) {
  // By a text's length, the bits of a block that its bytes fill.
  static constexpr auto kMasks = [] {
    std::array<__uint128_t, kShortTextBytes + 1> masks{};
    for (size_t i = 0; i < masks.size(); ++i) masks[i] = ((__uint128_t{1} << 8 * i) - 1) << 32;
    return masks;
  }();
  const auto& texts = static_cast<const arrow::BinaryArray&>(column);
  const int32_t* offsets = texts.raw_value_offsets();
  const uint8_t* bytes = texts.raw_data();
  const int64_t end = offsets[texts.length()];
  AddUnlessNull(column, hasher, [=](size_t row) {
    const int64_t begin = offsets[row];
    const auto length = static_cast<size_t>(offsets[row + 1] - begin);
    if (length > kShortTextBytes) return HashBytes(bytes + begin, length);
    // A copy of a fixed size is several times faster.
    __uint128_t text = 0;
    if (end - begin >= int64_t{sizeof text}) {
      std::memcpy(&text, bytes + begin, sizeof text);
    } else {
      for (size_t i = 0; i < length; ++i) text |= __uint128_t{bytes[begin + i]} << 8 * i;
    }
    return std::bit_cast<Block>((text << 32 & kMasks[length]) | length);
  });
}

using ArrayAdder = void (*)(const arrow::Array&, RowHasher&);

/// Null for a type that only DuckDB can hash.
ArrayAdder ArrayAdderFor(arrow::Type::type type) {
  switch (type) {
    case arrow::Type::BOOL:
      return AddBooleans;
    case arrow::Type::INT8:
      return AddNumbers<int8_t>;
    case arrow::Type::INT16:
      return AddNumbers<int16_t>;
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return AddNumbers<int32_t>;
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
      return AddNumbers<int64_t>;
    case arrow::Type::DECIMAL128:
      return AddNumbers<Block>;
    case arrow::Type::FLOAT:
      return AddNumbers<float>;
    case arrow::Type::DOUBLE:
      return AddNumbers<double>;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return AddTexts;
    default:
      return nullptr;
  }
}

/// Agrees with `RowHash` of the same columns.
std::optional<std::vector<Block>> HashColumns(const arrow::RecordBatch& rows, const Names& names) {
  RowHasher hasher(rows.num_rows());
  for (const std::string& name : names) {
    const auto column = rows.GetColumnByName(name);
    const ArrayAdder add = column ? ArrayAdderFor(column->type_id()) : nullptr;
    if (add == nullptr) return std::nullopt;
    add(*column, hasher);
  }
  std::vector<Block> hashes(rows.num_rows());
  for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = hasher.HashAt(row);
  return hashes;
}

bool SameFields(const arrow::FieldVector& left, const arrow::FieldVector& right) {
  return std::ranges::equal(left, right, [](const auto& one, const auto& other) {
    return one->name() == other->name() && one->type()->Equals(other->type());
  });
}

}  // namespace

Buckets::Buckets(int64_t rows)
    : buckets_(std::min(std::bit_ceil(kBucketsPerRow * rows), kMaxBuckets)) {}

Buckets::Balance Buckets::Compare() const {
  Balance balance;
  for (int64_t index = 0; const Bucket& bucket : buckets_) {
    const bool alike = bucket.sum.low == 0 && bucket.sum.high == 0;
    (alike ? balance.alike_rows : balance.unlike_rows) += bucket.rows;
    if (!alike) balance.unlike_buckets.push_back(index);
    ++index;
  }
  return balance;
}

void RowSums::Add(const arrow::RecordBatch& rows) {
  if (rows.num_rows() == 0) return;
  arrow::FieldVector fields = rows.schema()->fields();
  std::ranges::sort(fields, {}, &arrow::Field::name);
  const auto hashes = HashColumns(rows, arrow::Schema(fields).field_names());
  const auto keys = HashColumns(rows, key_);

  const std::scoped_lock lock(mutex_);
  if (!fields_) fields_ = fields;
  if (!hashes || !keys || !SameFields(*fields_, fields)) buckets_.reset();
  if (!buckets_) return;
  for (size_t row = 0; row < keys->size(); ++row) {
    buckets_->Add((*keys)[row].low, 1, (*hashes)[row]);
  }
  rows_ += rows.num_rows();
}

std::optional<Buckets> RowSums::Take(const Names& key, const arrow::FieldVector& fields,
                                     int64_t rows) {
  const std::scoped_lock lock(mutex_);
  auto buckets = std::exchange(buckets_, std::nullopt);
  if (key != key_ || rows != rows_ || !fields_ || !SameFields(*fields_, fields)) buckets.reset();
  return buckets;
}

}  // namespace spile::sql
