#pragma once

#include <functional>
#include <map>
#include <string>

#include "spile/core/error.h"
#include "spile/core/secret.h"

namespace spile {

enum class Mask {
  kHash,   ///< A keyed hash takes the value's place.
  kBlank,  ///< Null does.
};

/// The words for `Mask`, in its order.
inline constexpr const char* kMaskNames[] = {"hash", "blank"};

/// A table's `mask`, with its source's `mask_key`.
struct MaskSettings {
  std::map<std::string, Mask> columns;  ///< By the user's names.

  /// Resolves the key, so that only work on rows needs it. Empty if the source has none.
  std::function<Result<Secret>()> key;

  /// Fails if the key is needed and cannot be resolved.
  Status CheckKey() const {
    for (const auto& [name, mask] : columns) {
      if (mask == Mask::kHash) return key().transform([](const Secret&) {});
    }
    return {};
  }
};

/// The masks under which rows are stored, by the source's name for each column. Each is `blank`,
/// or `hash` with a fingerprint of the key.
using StoredMasks = std::map<std::string, std::string>;

}  // namespace spile
