#include "spile/delta/deletion_vector.h"

#include <memory>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/crc32.h>
#include <roaring/roaring64.h>

#include "spile/core/arrow_result.h"

namespace spile::delta {
namespace {

constexpr size_t kUuidCharacters = 20;
constexpr std::string_view kMagic = "\xD1\xD3\x39\x64";

std::optional<std::string> DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += 5) {
    uint64_t word = 0;
    for (const char digit : text.substr(at, 5)) word = word * 85 + kDigits.find(digit);
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

uint32_t BigEndian(std::string_view bytes) {
  uint32_t word = 0;
  for (const char byte : bytes) word = word << 8 | static_cast<uint8_t>(byte);
  return word;
}

/// The bitmap with its magic number, or nothing if it is damaged.
Result<std::string> ReadBitmap(Storage& storage, const DataFile& file) {
  const DeletionVector& vector = *file.deletions;
  if (vector.storage_type == "i") return DecodeZ85(vector.place).value_or("");
  const auto path = DeletionVectorPath(file);
  if (!path) return "";
  SPILE_ASSIGN(const auto stream, storage.Open(*path));
  SPILE_ASSIGN(const int64_t size, FromArrow(stream->GetSize()));
  // A length comes before the bitmap, and a checksum after it.
  const int64_t offset = vector.offset.value_or(1);
  if (offset < 0 || offset > size || vector.bytes < 0 || vector.bytes > size - offset - 8)
    return "";
  SPILE_ASSIGN(const auto buffer, FromArrow(stream->ReadAt(offset + 4, vector.bytes + 4)));
  const std::string bitmap = buffer->ToString();
  const uint32_t checksum = BigEndian(std::string_view(bitmap).substr(vector.bytes));
  return checksum == arrow::internal::crc32(0, bitmap.data(), vector.bytes) ? bitmap : "";
}

}  // namespace

std::optional<std::string> DeletionVectorPath(const DataFile& file) {
  if (!file.deletions || file.deletions->storage_type != "u") return std::nullopt;
  const std::string& place = file.deletions->place;
  if (place.size() < kUuidCharacters) return std::nullopt;
  const std::string folder = place.substr(0, place.size() - kUuidCharacters);
  const auto bytes = DecodeZ85(place.substr(folder.size()));
  if (!bytes || folder.contains("..")) return std::nullopt;
  std::string uuid = Lower(Hex(*bytes));
  for (const size_t at : {20, 16, 12, 8}) uuid.insert(at, "-");
  return Format("{}{}deletion_vector_{}.bin", folder, folder.empty() ? "" : "/", uuid);
}

Result<std::vector<int64_t>> DeletedRows(Storage& storage, const DataFile& file) {
  if (!file.deletions) return std::vector<int64_t>();
  SPILE_ASSIGN(const std::string bytes, ReadBitmap(storage, file));
  const std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> bitmap(
      bytes.starts_with(kMagic) ? roaring64_bitmap_portable_deserialize_safe(
                                      bytes.data() + kMagic.size(), bytes.size() - kMagic.size())
                                : nullptr,
      roaring64_bitmap_free);
  const char* reason = nullptr;
  if (!bitmap || !roaring64_bitmap_internal_validate(bitmap.get(), &reason) ||
      std::cmp_not_equal(roaring64_bitmap_get_cardinality(bitmap.get()), file.deletions->rows)) {
    return Fail(ErrorKind::kMalformed, "the deletion vector of {} is damaged",
                storage.Locate(file.Path()));
  }
  std::vector<int64_t> rows(file.deletions->rows);
  roaring64_bitmap_to_uint64_array(bitmap.get(), reinterpret_cast<uint64_t*>(rows.data()));
  return rows;
}

}  // namespace spile::delta
