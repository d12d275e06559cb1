#include "spile/stage/dictionary_pages.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <span>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <parquet/column_page.h>
#include <parquet/statistics.h>

#include "spile/core/cell.h"

namespace spile {
namespace {

static_assert(std::endian::native == std::endian::little);

using Numbers = std::span<const int16_t>;

void AppendLowBytes(Int128 number, size_t bytes, std::string& page) {
  page.append(reinterpret_cast<const char*>(&number), bytes);
}

void AppendVarint(size_t number, std::string& page) {
  for (; number >= 0x80; number >>= 7) page += static_cast<char>(number | 0x80);
  page += static_cast<char>(number);
}

/// Packs groups of eight, each into `bits` bytes. The last is filled up with zeros.
void AppendPacked(Numbers numbers, int bits, std::string& page) {
  AppendVarint((numbers.size() + 7) / 8 << 1 | 1, page);
  for (size_t first = 0; first < numbers.size(); first += 8) {
    std::array<uint64_t, 2> halves{};
    for (size_t i = 0; i < 8 && first + i < numbers.size(); ++i) {
      halves[i / 4] |= static_cast<uint64_t>(numbers[first + i]) << (i % 4 * bits);
    }
    AppendLowBytes(Int128{halves[1]} << (4 * bits) | halves[0], bits, page);
  }
}

/// Parquet's hybrid of runs and bit-packing.
void AppendHybrid(Numbers numbers, int bits, std::string& page) {
  constexpr size_t kMinRun = 16;
  constexpr size_t kPackedAtOnce = 64;
  while (!numbers.empty()) {
    size_t count =
        std::ranges::mismatch(numbers, std::views::repeat(numbers[0])).in1 - numbers.begin();
    if (count >= kMinRun) {
      AppendVarint(count << 1, page);
      AppendLowBytes(numbers[0], (bits + 7) / 8, page);
    } else {
      count = std::min(kPackedAtOnce, numbers.size());
      AppendPacked(numbers.first(count), bits, page);
    }
    numbers = numbers.subspan(count);
  }
}

/// Puts the length before `bytes`.
void AppendSized(std::string_view bytes, std::string& page) {
  AppendLowBytes(bytes.size(), sizeof(uint32_t), page);
  page += bytes;
}

void AppendLevels(Numbers levels, unsigned max_level, std::string& page) {
  if (max_level == 0) return;
  std::string encoded;
  AppendHybrid(levels, std::bit_width(max_level), encoded);
  AppendSized(encoded, page);
}

/// Parquet's plain encoding of a value. Statistics leave out the length of text.
void AppendPlain(const arrow::Array& values, int64_t index, const parquet::ColumnDescriptor& column,
                 std::string& page) {
  const parquet::Type::type type = column.physical_type();
  if (type == parquet::Type::BYTE_ARRAY) return AppendSized(CellBytes(values, index), page);
  const bool big_endian = type == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  const int bytes = big_endian ? column.type_length() : parquet::GetTypeByteSize(type);
  AppendLowBytes(CellNumber(values, index), bytes, page);
  if (big_endian) std::reverse(page.end() - bytes, page.end());
}

parquet::EncodedStatistics BoundsOf(const arrow::Array& values,
                                    const parquet::ColumnDescriptor& column) {
  parquet::EncodedStatistics statistics;
  statistics.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
  if (values.length() == 0) return statistics;
  const auto [least, greatest] = std::ranges::minmax(
      std::views::iota(int64_t{0}, values.length()),
      [&](int64_t left, int64_t right) { return CompareCells(values, left, values, right) < 0; });
  const auto encoded = [&](int64_t index) {
    std::string bytes;
    AppendPlain(values, index, column, bytes);
    return bytes.substr(column.physical_type() == parquet::Type::BYTE_ARRAY ? sizeof(uint32_t) : 0);
  };
  statistics.set_min(encoded(least)).set_max(encoded(greatest));
  statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  statistics.ApplyStatSizeLimits(parquet::DEFAULT_MAX_STATISTICS_SIZE);
  return statistics;
}

/// `PageWriter` compresses a dictionary page itself, but not a data page.
std::shared_ptr<arrow::Buffer> Compressed(std::string page, parquet::PageWriter& pages) {
  std::shared_ptr<arrow::Buffer> plain = arrow::Buffer::FromString(std::move(page));
  if (!pages.has_compressor()) return plain;
  const auto compressed = parquet::AllocateBuffer();
  pages.Compress(*plain, compressed.get());
  return compressed;
}

}  // namespace

int64_t WriteDictionaryPages(const Dictionary& dictionary, const Leaf& levels,
                             parquet::ColumnChunkMetaDataBuilder& chunk,
                             parquet::PageWriter& pages) {
  using parquet::Encoding;
  const parquet::ColumnDescriptor& column = *chunk.descr();
  const auto values = dictionary.Distinct();
  const auto distinct = static_cast<int32_t>(values->length());
  std::string page;
  for (int32_t code = 0; code < distinct; ++code) AppendPlain(*values, code, column, page);
  int64_t bytes = pages.WriteDictionaryPage(
      {arrow::Buffer::FromString(std::exchange(page, {})), distinct, Encoding::PLAIN});

  std::vector<int16_t> codes(dictionary.codes().begin(), dictionary.codes().end());
  std::erase(codes, Dictionary::kNull);
  const int bits = std::bit_width(static_cast<unsigned>(std::max(distinct - 1, 1)));
  AppendLevels(levels.repetitions, column.max_repetition_level(), page);
  AppendLevels(levels.definitions, column.max_definition_level(), page);
  page += static_cast<char>(bits);
  AppendHybrid(codes, bits, page);
  const auto count = static_cast<int32_t>(levels.definitions.size());
  const int64_t size = std::ssize(page);
  bytes += pages.WriteDataPage(parquet::DataPageV1(Compressed(std::move(page), pages), count,
                                                   Encoding::RLE_DICTIONARY, Encoding::RLE,
                                                   Encoding::RLE, size));

  chunk.SetStatistics(BoundsOf(*values, column).set_null_count(count - std::ssize(codes)));
  pages.Close(/*has_dictionary=*/true, /*fallback=*/false);
  return bytes;
}

}  // namespace spile
