#include "spile/stage/dictionary.h"

#include <cstring>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/util/bit_util.h>
#include <parquet/exception.h>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

namespace spile {
namespace {

constexpr size_t kMaxDistinct = 16'384;
constexpr size_t kMaxDistinctBytes = 1 << 20;

/// Until there are this many distinct values, the repeats may be still to come.
constexpr size_t kMinDistinctToJudge = 4096;

constexpr size_t kMaxExactBytes = 16;
constexpr size_t kSlotsPerValue = 4;

template <typename T>
T LoadUnaligned(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

}  // namespace

std::unique_ptr<Dictionary> Dictionary::For(const Type& type) {
  if (const auto* encoded = dynamic_cast<const arrow::DictionaryType*>(type.get())) {
    return encoded->index_type()->id() == arrow::Type::INT32 ? For(encoded->value_type()) : nullptr;
  }
  const arrow::Type::type id = type->id();
  const bool worthwhile = arrow::is_binary_like(id) || arrow::is_signed_integer(id) ||
                          id == arrow::Type::DECIMAL128 || id == arrow::Type::DATE32 ||
                          type->Equals(TimestampType());
  return worthwhile ? std::make_unique<Dictionary>(type) : nullptr;
}

[[gnu::always_inline]] inline Dictionary::Fingerprint Dictionary::Fingerprint::Of(
    std::string_view value) {
  const char* begin = value.data();
  const size_t size = value.size();
  if (size > kMaxExactBytes) return {XXH3_64bits(begin, size), 0, size};
  // The two loads may overlap, and together cover every byte.
  if (size >= 8) {
    return {LoadUnaligned<uint64_t>(begin), LoadUnaligned<uint64_t>(begin + size - 8), size};
  }
  if (size >= 4) {
    return {LoadUnaligned<uint32_t>(begin), LoadUnaligned<uint32_t>(begin + size - 4), size};
  }
  if (size >= 2) {
    return {LoadUnaligned<uint16_t>(begin), LoadUnaligned<uint16_t>(begin + size - 2), size};
  }
  return {size == 1 ? LoadUnaligned<uint8_t>(begin) : 0U, 0, size};
}

uint64_t Dictionary::Fingerprint::Hash() const {
  const auto product =
      static_cast<unsigned __int128>(head ^ XXH_PRIME64_1) * ((tail ^ XXH_PRIME64_2) + size);
  return (static_cast<uint64_t>(product ^ (product >> 64)) * XXH_PRIME64_3) >> 32;
}

[[gnu::always_inline]] inline int16_t Dictionary::CodeOf(std::string_view value, size_t seen) {
  const Fingerprint fingerprint = Fingerprint::Of(value);
  for (uint64_t at = fingerprint.Hash();; ++at) {
    const int16_t code = slots_[at & (slots_.size() - 1)];
    if (code == kNull) return Add(value, seen);
    if (fingerprints_[code] == fingerprint &&
        (value.size() <= kMaxExactBytes ||
         value == std::string_view(&bytes_[offsets_[code]], value.size()))) {
      return code;
    }
  }
}

[[gnu::noinline]] int16_t Dictionary::Add(std::string_view value, size_t seen) {
  const size_t distinct = fingerprints_.size();
  if (distinct == kMaxDistinct || bytes_.size() + value.size() > kMaxDistinctBytes ||
      (distinct >= kMinDistinctToJudge && !PaysFor(seen))) {
    return kFull;
  }
  const auto code = static_cast<int16_t>(distinct);
  if (distinct * kSlotsPerValue == slots_.size()) {
    slots_.assign(slots_.size() * kSlotsPerValue, kNull);
    for (int16_t earlier = 0; earlier < code; ++earlier) Place(earlier);
  }
  bytes_ += value;
  offsets_.push_back(static_cast<int32_t>(bytes_.size()));
  fingerprints_.push_back(Fingerprint::Of(value));
  Place(code);
  return code;
}

void Dictionary::Place(int16_t code) {
  const size_t mask = slots_.size() - 1;
  uint64_t at = fingerprints_[code].Hash();
  while (slots_[at & mask] != kNull) ++at;
  slots_[at & mask] = code;
}

template <typename CodeAt>
bool Dictionary::AppendCodes(const arrow::Array& column, const CodeAt& code_at) {
  const size_t before = codes_.size();
  const int64_t length = column.length();
  const uint8_t* const validity = column.null_count() > 0 ? column.null_bitmap_data() : nullptr;
  codes_.resize(before + length, kNull);
  int16_t* const codes = codes_.data() + before;
  size_t valid = valid_;
  for (int64_t row = 0; row < length; ++row) {
    if (validity != nullptr && !arrow::bit_util::GetBit(validity, column.offset() + row)) continue;
    codes[row] = code_at(row, valid++);
    if (codes[row] != kFull) continue;
    codes_.resize(before);
    return false;
  }
  valid_ = valid;
  return true;
}

template <typename ValueAt>
bool Dictionary::EncodeValues(const arrow::Array& column, const ValueAt& value_at) {
  if (column.type_id() != arrow::Type::DICTIONARY) {
    return AppendCodes(column,
                       [&](int64_t row, size_t seen) { return CodeOf(value_at(row), seen); });
  }
  // Only values that a row refers to are added, so that a deleted value does not stay in the file.
  const int32_t* indices = column.data()->GetValues<int32_t>(1);
  std::vector<int16_t> known(column.data()->dictionary->length, kNull);
  return AppendCodes(column, [&](int64_t row, size_t seen) {
    int16_t& code = known[indices[row]];
    if (code == kNull) code = CodeOf(value_at(indices[row]), seen);
    return code;
  });
}

bool Dictionary::Encode(const arrow::Array& column) {
  const arrow::ArrayData& values =
      column.data()->dictionary ? *column.data()->dictionary : *column.data();
  if (column.data()->dictionary && values.GetNullCount() > 0) return false;
  if (arrow::is_binary_like(type_->id())) {
    const int32_t* offsets = values.GetValues<int32_t>(1);
    const char* bytes = values.GetValues<char>(2, 0);
    return EncodeValues(column, [=](int64_t index) {
      return std::string_view(bytes + offsets[index], bytes + offsets[index + 1]);
    });
  }
  const size_t width = type_->byte_width();
  const char* bytes = values.GetValues<char>(1, values.offset * type_->byte_width());
  return EncodeValues(
      column, [=](int64_t index) { return std::string_view(bytes + index * width, width); });
}

std::shared_ptr<arrow::Array> Dictionary::Distinct() const {
  arrow::BufferVector buffers = {nullptr};
  if (arrow::is_binary_like(type_->id())) buffers.push_back(arrow::Buffer::Wrap(offsets_));
  buffers.push_back(std::make_shared<arrow::Buffer>(std::string_view(bytes_)));
  return arrow::MakeArray(
      arrow::ArrayData::Make(type_, std::ssize(fingerprints_), std::move(buffers)));
}

std::shared_ptr<arrow::Array> Dictionary::Decode() const {
  arrow::Int16Builder builder;
  for (const int16_t code : codes_) {
    PARQUET_THROW_NOT_OK(code == kNull ? builder.AppendNull() : builder.Append(code));
  }
  PARQUET_ASSIGN_OR_THROW(const auto indices, builder.Finish());
  PARQUET_ASSIGN_OR_THROW(auto values, arrow::compute::Take(*Distinct(), *indices));
  return values;
}

}  // namespace spile
