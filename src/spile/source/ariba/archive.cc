#include "spile/source/ariba/archive.h"

#include <algorithm>
#include <memory>
#include <string>

#define ZLIB_CONST
#include <zlib.h>

#include "spile/core/text.h"

// Offsets are those of PKWARE's APPNOTE, section 4.3.
namespace spile::ariba {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr size_t kEndBytes = 22;
constexpr size_t kEntryBytes = 46;
constexpr size_t kHeaderBytes = 30;
constexpr size_t kLocator64Bytes = 20;
constexpr size_t kEnd64Bytes = 56;

/// Stands in a field of four bytes whose value is in a ZIP64 record.
constexpr size_t kInZip64 = 0xFFFFFFFF;

struct ZipMember {
  std::string_view packed;
  bool deflated = false;
  size_t size = 0;
  size_t checksum = 0;
};

std::unexpected<Error> Damaged(std::string_view why) {
  return Fail(ErrorKind::kMalformed, "the archive is {}", why);
}

size_t Number(std::string_view record, size_t at, size_t width) {
  size_t value = 0;
  while (width-- > 0) value = value << 8 | static_cast<uint8_t>(record[at + width]);
  return value;
}

Result<std::string_view> RecordAt(std::string_view archive, size_t at, size_t size,
                                  std::string_view signature) {
  if (at > archive.size() || size > archive.size() - at ||
      !archive.substr(at).starts_with(signature)) {
    return Damaged("corrupt: its directory leads nowhere");
  }
  return archive.substr(at, size);
}

Result<size_t> DirectoryStart(std::string_view archive, size_t end) {
  if (const size_t start = Number(archive, end + 16, 4); start != kInZip64) return start;
  SPILE_ASSIGN(const auto locator,
               RecordAt(archive, end - kLocator64Bytes, kLocator64Bytes, "PK\6\7"));
  SPILE_ASSIGN(const auto end64, RecordAt(archive, Number(locator, 8, 8), kEnd64Bytes, "PK\6\6"));
  return Number(end64, 48, 8);
}

/// The values of the ZIP64 record among an entry's extra fields; empty if it has none.
std::string_view Zip64Values(std::string_view extra) {
  while (extra.size() >= 4) {
    const std::string_view values = extra.substr(4, Number(extra, 2, 2));
    if (Number(extra, 0, 2) == 1) return values;
    extra.remove_prefix(4 + values.size());
  }
  return {};
}

/// Goes by the directory at the end, since a streamed archive has no sizes in front.
Result<ZipMember> FindMember(std::string_view archive) {
  if (!archive.starts_with("PK")) return Damaged("no zip file");
  const size_t end = archive.rfind("PK\5\6");
  if (end == std::string_view::npos || end + kEndBytes > archive.size()) {
    return Damaged("truncated");
  }
  if (const size_t files = Number(archive, end + 10, 2); files != 1) {
    return Damaged(Format("of {} files, not of one", files));
  }
  SPILE_ASSIGN(const size_t directory, DirectoryStart(archive, end));
  SPILE_ASSIGN(const auto entry, RecordAt(archive, directory, kEntryBytes, "PK\1\2"));
  SPILE_ASSIGN(const auto extra, RecordAt(archive, directory + kEntryBytes + Number(entry, 28, 2),
                                          Number(entry, 30, 2), ""));
  auto next_field = [&, values = Zip64Values(extra)](size_t at) mutable {
    if (Number(entry, at, 4) != kInZip64 || values.size() < 8) return Number(entry, at, 4);
    return Number(std::exchange(values, values.substr(8)), 0, 8);
  };
  const size_t size = next_field(24);
  const size_t packed_size = next_field(20);
  const size_t start = next_field(42);
  const size_t method = Number(entry, 10, 2);
  if ((Number(entry, 8, 2) & 1) != 0 || (method != 0 && method != Z_DEFLATED)) {
    return Damaged("encrypted, or packed by an unknown method");
  }
  SPILE_ASSIGN(const auto header, RecordAt(archive, start, kHeaderBytes, "PK\3\4"));
  const size_t data = start + kHeaderBytes + Number(header, 26, 2) + Number(header, 28, 2);
  SPILE_ASSIGN(const auto packed, RecordAt(archive, data, packed_size, ""));
  return ZipMember{packed, method == Z_DEFLATED, size, Number(entry, 16, 4)};
}

Status Inflate(std::string_view packed, const std::function<Status(std::string_view)>& sink) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end(&stream, inflateEnd);
  std::string piece(kPieceBytes, '\0');
  for (int state = Z_OK; state != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kPieceBytes;
    state = inflate(&stream, Z_NO_FLUSH);
    if (state != Z_OK && state != Z_STREAM_END) return Damaged("corrupt: it cannot be unzipped");
    SPILE_TRY(sink({piece.data(), kPieceBytes - stream.avail_out}));
  }
  return {};
}

}  // namespace

size_t MaxUnzippedBytes(int64_t records) {
  // A MiB for each record, which still leaves each of a job's 50,000 over 300 KiB.
  return std::clamp<int64_t>(records, 512, 16 << 10) << 20;
}

Status Unzip(std::string_view archive, size_t most_bytes,
             const std::function<Status(std::string_view)>& sink) {
  SPILE_ASSIGN(const ZipMember member, FindMember(archive));
  if (member.size > most_bytes) {
    return Fail(ErrorKind::kTooLarge, "the archive unzips to more than the limit of {} MiB",
                FormatCount(static_cast<int64_t>(most_bytes >> 20)));
  }
  size_t size = 0;
  uLong checksum = 0;
  const auto pass = [&](std::string_view piece) -> Status {
    size += piece.size();
    if (size > member.size) return Damaged("corrupt: it unzips to more than it says");
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
    return sink(piece);
  };
  SPILE_TRY(member.deflated ? Inflate(member.packed, pass) : pass(member.packed));
  if (size != member.size || checksum != member.checksum) {
    return Damaged("corrupt: its checksum is wrong");
  }
  return {};
}

}  // namespace spile::ariba
