#include "spile/zip/unzip.h"

#include <memory>
#include <utility>

// clang-format off: these do not include what they need.
#include <minizip/mz.h>
#include <minizip/mz_strm.h>
#include <minizip/mz_strm_mem.h>
#include <minizip/mz_zip.h>
// clang-format on

#include "spile/core/text.h"

namespace spile {
namespace {

std::unexpected<Error> Damaged(std::string_view why) {
  return Fail(ErrorKind::kMalformed, "the archive is {}", why);
}

Status ReadEntry(void* zip, const mz_zip_file& entry, const PieceSink& sink) {
  constexpr int32_t kPieceBytes = 256 << 10;
  const int method = entry.compression_method;
  if ((entry.flag & MZ_ZIP_FLAG_ENCRYPTED) != 0 ||
      (method != MZ_COMPRESS_METHOD_STORE && method != MZ_COMPRESS_METHOD_DEFLATE)) {
    return Damaged("encrypted, or packed by an unknown method");
  }
  if (mz_zip_entry_read_open(zip, /*raw=*/0, nullptr) != MZ_OK) {
    return Damaged("corrupt: its directory points to no file");
  }
  std::string piece(kPieceBytes, '\0');
  int64_t left = entry.uncompressed_size;
  while (const int32_t size = mz_zip_entry_read(zip, piece.data(), kPieceBytes)) {
    if (size < 0) return Damaged("corrupt: it cannot be unzipped");
    left -= size;
    if (left < 0) return Damaged("corrupt: it unzips to more than it says");
    SPILE_TRY(sink({piece.data(), static_cast<size_t>(size)}));
  }
  // minizip skips the checksum unless it has consumed exactly the stated packed size.
  void* stream = nullptr;
  int64_t consumed = -1;
  if (mz_zip_entry_get_compress_stream(zip, &stream) == MZ_OK) {
    mz_stream_get_prop_int64(stream, MZ_STREAM_PROP_TOTAL_IN, &consumed);
  }
  if (left > 0 || consumed != entry.compressed_size) return Damaged("corrupt: its size is wrong");
  if (mz_zip_entry_close(zip) != MZ_OK) return Damaged("corrupt: its checksum is wrong");
  return {};
}

}  // namespace

Status Unzip(std::string_view archive, int64_t max_bytes,
             const std::function<Result<PieceSink>(const std::string& name)>& open) {
  if (!archive.starts_with("PK")) return Damaged("no zip file");
  if (!std::in_range<int32_t>(archive.size())) return Damaged("larger than 2 GiB");
  const std::shared_ptr<void> bytes(mz_stream_mem_create(),
                                    [](void* done) { mz_stream_mem_delete(&done); });
  const std::shared_ptr<void> zip(mz_zip_create(), [](void* done) {
    mz_zip_close(done);
    mz_zip_delete(&done);
  });
  mz_stream_mem_set_buffer(bytes.get(), const_cast<char*>(archive.data()),
                           static_cast<int32_t>(archive.size()));
  if (mz_zip_open(zip.get(), bytes.get(), MZ_OPEN_MODE_READ) != MZ_OK) return Damaged("truncated");
  int64_t room = max_bytes;
  for (int32_t step = mz_zip_goto_first_entry(zip.get()); step != MZ_END_OF_LIST;
       step = mz_zip_goto_next_entry(zip.get())) {
    mz_zip_file* entry = nullptr;
    if (step != MZ_OK || mz_zip_entry_get_info(zip.get(), &entry) != MZ_OK) {
      return Damaged("corrupt: its directory cannot be read");
    }
    SPILE_ASSIGN(const PieceSink sink, open(entry->filename));
    if (!sink) continue;
    if (entry->uncompressed_size < 0 || entry->uncompressed_size > room) {
      return Fail(ErrorKind::kTooLarge, "the archive unzips to more than the limit of {} MiB",
                  FormatCount(max_bytes >> 20));
    }
    room -= entry->uncompressed_size;
    SPILE_TRY(ReadEntry(zip.get(), *entry, sink));
  }
  return {};
}

}  // namespace spile
