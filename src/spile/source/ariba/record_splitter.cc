#include <bit>
#include <cstdint>
#include <cstring>

#include "spile/source/ariba/decoder.h"

namespace spile::ariba {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// How many of the eight bytes at `text` precede a quote or backslash.
size_t PlainBytes(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof(word));
  const auto zeros = [](uint64_t bytes) { return (bytes - kOnes) & ~bytes & (kOnes << 7); };
  return std::countr_zero(zeros(word ^ (kOnes * '"')) | zeros(word ^ (kOnes * '\\'))) / 8;
}

}  // namespace

Status RecordSplitter::Between(char c) {
  if (++gap_ > kMaxGapBytes) {
    return Fail(ErrorKind::kTooLarge, "the blanks between records pass the limit of {} MiB",
                kMaxGapBytes >> 20);
  }
  const bool may_end = expect_ == Expect::kRecordOrEnd || expect_ == Expect::kCommaOrEnd;
  if (c == '{' && (expect_ == Expect::kRecordOrEnd || expect_ == Expect::kRecord)) {
    expect_ = Expect::kCommaOrEnd;
    depth_ = 1;
    gap_ = 0;
  } else if (c == ',' && expect_ == Expect::kCommaOrEnd) {
    expect_ = Expect::kRecord;
  } else if (c == '[' && expect_ == Expect::kArray) {
    expect_ = Expect::kRecordOrEnd;
  } else if (c == ']' && may_end) {
    expect_ = Expect::kNothing;
  } else if (!std::string_view(" \t\r\n").contains(c) &&
             !(expect_ == Expect::kArray && kByteOrderMark.contains(c))) {
    return Fail(ErrorKind::kMalformed, "the text is no JSON array of records");
  }
  return {};
}

void RecordSplitter::ScanRecord(size_t size) {
  const char* const text = text_.data();
  size_t at = at_;
  size_t depth = depth_;
  bool in_string = in_string_;
  while (depth > 0 && at < size) {
    if (in_string) {
      const size_t plain = PlainBytes(text + at);
      at = std::min(at + plain, size);
      if (plain == 8 || at == size) continue;
      in_string = text[at] == '\\';
      at += in_string ? 2 : 1;  // The escaped byte may be in the next piece.
    } else {
      const char c = text[at++];
      in_string = c == '"';
      depth += static_cast<size_t>(c == '{') - static_cast<size_t>(c == '}');
    }
  }
  at_ = at;
  depth_ = depth;
  in_string_ = in_string;
}

Status RecordSplitter::Feed(std::string_view piece) {
  const size_t size = text_.append(piece).size();
  text_.append(kRecordPadding, ' ');
  size_t start = 0;
  while (at_ < size) {
    if (depth_ == 0) {
      start = at_;
      SPILE_TRY(Between(text_[at_++]));
      continue;
    }
    ScanRecord(size);
    if (at_ - start > kMaxRecordBytes) {
      return Fail(ErrorKind::kTooLarge, "a record is larger than the limit of {} MiB",
                  kMaxRecordBytes >> 20);
    }
    if (depth_ > 0) break;
    // simdjson would take a comma after a corrupt record for part of it, and read on.
    const char next = std::exchange(text_[at_], ' ');
    SPILE_TRY(sink_({text_.data() + start, at_ - start}));
    text_[at_] = next;
  }
  if (depth_ == 0) start = size;
  text_.resize(size);
  text_.erase(0, start);
  at_ -= start;
  return {};
}

Status RecordSplitter::Finish() const {
  if (expect_ == Expect::kNothing) return {};
  return Fail(ErrorKind::kMalformed, "the list of records is cut short");
}

}  // namespace spile::ariba
