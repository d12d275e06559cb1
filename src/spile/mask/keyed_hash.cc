#include "spile/mask/keyed_hash.h"

#include <algorithm>
#include <array>

// Only OpenSSL's older interface can copy a hash's state without allocating, which for short
// values would cost more than the hashing.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace spile {
namespace {

using KeyBlock = std::array<unsigned char, SHA256_CBLOCK>;

SHA256_CTX StateAfter(KeyBlock block, unsigned char pad) {
  for (unsigned char& byte : block) byte ^= pad;
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, block.data(), block.size());
  return state;
}

}  // namespace

/// The two hashes of RFC 2104, after the block that holds the key.
struct KeyedHash::States {
  SHA256_CTX inner;
  SHA256_CTX outer;
};

KeyedHash::KeyedHash(const Secret& key) {
  const std::string& text = key.Reveal();
  KeyBlock block{};
  if (text.size() > block.size()) {
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), block.data());
  } else {
    std::ranges::copy(text, block.begin());
  }
  states_ = std::make_shared<States>(StateAfter(block, 0x36), StateAfter(block, 0x5c));
}

void KeyedHash::Write(std::string_view text, char* digits) const {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256_CTX state = states_->inner;
  SHA256_Update(&state, text.data(), text.size());
  SHA256_Final(hash.data(), &state);
  state = states_->outer;
  SHA256_Update(&state, hash.data(), hash.size());
  SHA256_Final(hash.data(), &state);
  for (const unsigned char byte : hash) {
    *digits++ = kHexDigits[byte >> 4];
    *digits++ = kHexDigits[byte & 0xF];
  }
}

std::string KeyedHash::Fingerprint() const {
  constexpr size_t kFingerprintDigits = 8;
  std::string digits(kDigits, ' ');
  Write("spile mask key", digits.data());
  return digits.substr(0, kFingerprintDigits);
}

}  // namespace spile
