#include "spile/http/body.h"

#include <algorithm>
#include <memory>

#include <libdeflate.h>
#include <sys/mman.h>

#include "spile/http/exchange.h"

namespace spile::http {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;

/// Room for the pages of most tables. Memory that is never touched costs nothing.
constexpr size_t kLargeBodyBytes = 32 << 20;

/// The size in a gzip stream's last four bytes. It is only a first guess.
size_t StatedSize(std::string_view stream) {
  size_t size = 0;
  for (size_t i = 1; i <= 4 && i <= stream.size(); ++i) {
    size = size << 8 | static_cast<unsigned char>(stream[stream.size() - i]);
  }
  return size;
}

/// Inflates each member of the stream. As in gzip itself, other bytes after them are ignored.
libdeflate_result InflateMembers(std::string_view stream, char* into, size_t room, size_t& size) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  do {
    size_t read = 0;
    size_t written = 0;
    const libdeflate_result result = libdeflate_gzip_decompress_ex(
        inflater.get(), stream.data(), stream.size(), into + size, room - size, &read, &written);
    if (result != LIBDEFLATE_SUCCESS) return result;
    stream.remove_prefix(read);
    size += written;
  } while (stream.starts_with("\x1F\x8B"));
  return LIBDEFLATE_SUCCESS;
}

}  // namespace

void MakeRoom(std::string& body, size_t bytes) {
  bytes += kBodyPadding;
  if (bytes <= body.capacity()) return;
  if (bytes < kHugePageBytes) return body.reserve(bytes);
  // Fresh memory costs more to touch than to receive into, unless it comes in huge pages.
  body.reserve(std::max(bytes + bytes / 16, kLargeBodyBytes));
  void* start = body.data();
  size_t size = body.capacity();
  if (std::align(kHugePageBytes, 1, start, size) != nullptr) madvise(start, size, MADV_HUGEPAGE);
}

Unpacked Gunzip(std::string_view stream, size_t max_bytes, std::string& body) {
  for (size_t room = StatedSize(stream);; room = (room + stream.size() + 1) * 4) {
    room = std::min(room, max_bytes);
    body.clear();
    MakeRoom(body, room);
    libdeflate_result result = LIBDEFLATE_BAD_DATA;
    body.resize_and_overwrite(room, [&](char* into, size_t) {
      size_t size = 0;
      result = InflateMembers(stream, into, room, size);
      return result == LIBDEFLATE_SUCCESS ? size : 0;
    });
    if (result == LIBDEFLATE_SUCCESS) return Unpacked::kWhole;
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return Unpacked::kDamaged;
    if (room == max_bytes) return Unpacked::kTooLarge;
  }
}

}  // namespace spile::http
