#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "spile/core/secret.h"

namespace spile {

/// HMAC-SHA-256 under one key, in lower-case hex. May be used from several threads.
class KeyedHash {
 public:
  static constexpr size_t kDigits = 64;

  explicit KeyedHash(const Secret& key);

  /// Writes `kDigits` characters.
  void Write(std::string_view text, char* digits) const;

  /// Tells this key from others.
  std::string Fingerprint() const;

 private:
  struct States;

  std::shared_ptr<const States> states_;
};

}  // namespace spile
