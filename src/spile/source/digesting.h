#pragma once

#include "spile/source/source.h"

namespace spile {

class Digesting {
 public:
  virtual ~Digesting() = default;
  virtual std::optional<RowDigest> DigestOf(const Batch& rows) const = 0;
};

}  // namespace spile
