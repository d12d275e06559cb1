#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <experimental/simd>
#include <simdjson.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "spile/source/odata/reply.h"

// Searches through text, a vector of bytes at a time. The text must be followed by a zero byte and
// `kScanPadding` more.
namespace spile::odata {

inline constexpr size_t kScanPadding = 64;

/// What any processor can do. Each search returns a place in the `kStride` bytes, or else
/// `kStride`.
struct PortableScanner {
  using Bytes = std::experimental::native_simd<unsigned char>;
  static constexpr size_t kStride = Bytes::size();

  static size_t FirstDifference(const char* left, const char* right) {
    return First(Load(left) != Load(right));
  }

  /// Also stops at control characters.
  static size_t FirstStop(const char* at, char one, char other) {
    const Bytes bytes = Load(at);
    return First(bytes == int{one} || bytes == int{other} || bytes < int{' '});
  }

  [[gnu::flatten]] static bool Run(const auto& work) { return work(PortableScanner()); }

 private:
  static Bytes Load(const char* at) {
    return {reinterpret_cast<const unsigned char*>(at), std::experimental::element_aligned};
  }

  static size_t First(Bytes::mask_type holds) {
    return any_of(holds) ? find_first_set(holds) : kStride;
  }
};

#ifdef __x86_64__
/// AVX-512 is no faster, since most values are short.
struct Avx2Scanner {
  static constexpr size_t kStride = 32;

  [[gnu::target("avx2,bmi")]] static size_t FirstDifference(const char* left, const char* right) {
    return _tzcnt_u32(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(Load(left), Load(right))));
  }

  [[gnu::target("avx2,bmi")]] static size_t FirstStop(const char* at, char one, char other) {
    const __m256i bytes = Load(at);
    const __m256i controls = _mm256_min_epu8(bytes, _mm256_set1_epi8(' ' - 1));
    return _tzcnt_u32(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(one)) |
                                           _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(other)) |
                                           _mm256_cmpeq_epi8(bytes, controls)));
  }

  [[gnu::target("avx2,bmi"), gnu::flatten]] static bool Run(const auto& work) {
    return work(Avx2Scanner());
  }

 private:
  [[gnu::target("avx2")]] static __m256i Load(const char* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  }
};
#endif

/// Calls `work(scanner)`, compiled for the instructions that the scanner needs.
bool WithScanner([[maybe_unused]] ShortCut short_cut, const auto& work) {
#ifdef __x86_64__
  if (short_cut == ShortCut::kAvx2) return Avx2Scanner::Run(work);
#endif
  return PortableScanner::Run(work);
}

/// A place in a page.
class Cursor {
 public:
  Cursor(char* at, const char* end) : at_(at), end_(end) {}

  char* at() const { return at_; }

  /// The next character after any white space, which is passed over.
  char Peek() {
    while (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t') ++at_;
    return *at_;
  }

  bool Take(std::string_view wanted) {
    if (!std::string_view(at_, end_).starts_with(wanted)) return false;
    at_ += wanted.size();
    return true;
  }

  /// Like `Take`, for text that has padding and no zero byte, such as an earlier part of the page.
  template <typename Scanner>
  bool TakeAgain(std::string_view earlier) {
    // Each search waits for the one before, so the processor would not read ahead by itself.
    constexpr size_t kReadAhead = 2048;
    __builtin_prefetch(at_ + kReadAhead);
    for (size_t done = 0;; done += Scanner::kStride) {
      const size_t same = Scanner::FirstDifference(at_ + done, earlier.data() + done);
      if (done + same >= earlier.size()) break;
      if (same < Scanner::kStride) return false;
    }
    at_ += earlier.size();
    return true;
  }

  bool IsUtf8Since(const char* begin) const { return simdjson::validate_utf8(begin, at_ - begin); }

 protected:
  /// Moves to the next byte that is one of the two, or a control character. `usual` is how far that
  /// was the last time.
  template <typename Scanner>
  void SkipTo(char one, char other, size_t& usual) {
    size_t run = 0;
    while ((run = Scanner::FirstStop(at_, one, other)) == Scanner::kStride) at_ += Scanner::kStride;
    // Most values are as long as in the row before. The processor predicts that, and goes on
    // without waiting for the search.
    if (run >= usual && (at_[usual] == one || at_[usual] == other)) [[likely]] {
      at_ += usual;
    } else {
      at_ += usual = run;
    }
  }

  char* at_;
  const char* end_;
};

/// `page` without the bytes from `begin` to `end`. Overwrites them with what stood before them.
inline std::span<char> Without(std::string& page, char* begin, char* end) {
  return {begin == end ? page.data() : std::copy_backward(page.data(), begin, end),
          page.data() + page.size()};
}

}  // namespace spile::odata
