#include <cerrno>
#include <map>
#include <ranges>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include "spile/core/arrow_result.h"
#include "spile/model/csv/records.h"

namespace spile::csv {
namespace {

constexpr int64_t kChunkBytes = 64 << 10;

/// Maps each name to iconv's. As on the web, a name means the Windows superset of that encoding.
const std::map<std::string, std::string> kEncodings = {
    {"utf-8", "UTF-8"},         {"utf-16", "UTF-16LE"},     {"utf-16be", "UTF-16BE"},
    {"latin-1", "CP1252"},      {"windows-1250", "CP1250"}, {"windows-1251", "CP1251"},
    {"windows-1252", "CP1252"}, {"shift_jis", "CP932"},     {"gbk", "GB18030"}};

int64_t CountLineEnds(std::string_view text) {
  int64_t ends = 0;
  char previous = 0;
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++ends;
    previous = c;
  }
  return ends;
}

}  // namespace

Names Encodings() { return std::ranges::to<Names>(std::views::keys(kEncodings)); }

Result<TextFile> TextFile::Open(const std::string& path, const std::string& encoding) {
  const auto known = kEncodings.find(Lower(encoding));
  if (known == kEncodings.end()) {
    return Fail(ErrorKind::kUsage, "`encoding` takes {}, not '{}'", Join(Encodings(), ", "),
                Abbreviate(encoding));
  }
  TextFile file;
  file.encoding_ = known->first;
  file.converter_.reset(iconv_open("UTF-8", known->second.c_str()), iconv_close);
  SPILE_ASSIGN(file.stream_, FromArrow(arrow::io::ReadableFile::Open(path)));
  if (const bool gzip = Lower(path).ends_with(".gz"); gzip || Lower(path).ends_with(".zst")) {
    const auto kind = gzip ? arrow::Compression::GZIP : arrow::Compression::ZSTD;
    SPILE_ASSIGN(file.codec_, FromArrow(arrow::util::Codec::Create(kind)));
    SPILE_ASSIGN(file.stream_, FromArrow(arrow::io::CompressedInputStream::Make(file.codec_.get(),
                                                                                file.stream_)));
  }
  return file;
}

Result<std::string_view> TextFile::Peek(size_t bytes) {
  while (!ended_ && text_.size() - read_ < bytes) SPILE_TRY(DecodeMore());
  return std::string_view(text_).substr(read_);
}

void TextFile::Skip(size_t bytes) {
  line_ += CountLineEnds(std::string_view(text_).substr(read_, bytes));
  read_ += bytes;
}

Status TextFile::DecodeMore() {
  SPILE_ASSIGN(const auto chunk, FromArrow(stream_->Read(kChunkBytes)));
  ended_ = chunk->size() == 0;
  undecoded_ += std::string_view(*chunk);
  text_.erase(0, std::exchange(read_, 0));

  char* from = undecoded_.data();
  size_t left = undecoded_.size();
  size_t room = 3 * left;  // As for the euro sign.
  text_.resize(text_.size() + room);
  char* to = text_.data() + text_.size() - room;
  iconv(converter_.get(), &from, &left, &to, &room);
  const bool cut_by_chunk = errno == EINVAL && !ended_;
  text_.resize(text_.size() - room);
  undecoded_.erase(0, undecoded_.size() - left);
  if (left == 0 || cut_by_chunk) return {};
  return Fail(ErrorKind::kUsage,
              "line {} is not {} text; save the file as CSV UTF-8, or give its `encoding`: Excel "
              "saves CSV as windows-1252, and Unicode text as utf-16",
              line_ + CountLineEnds(text_), encoding_);
}

}  // namespace spile::csv
