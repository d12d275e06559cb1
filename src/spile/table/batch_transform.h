#pragma once

#include <memory>

#include "spile/core/column.h"
#include "spile/core/context.h"

namespace spile {

/// Changes rows between the source and the stage. May be called from several threads.
class BatchTransform {
 public:
  virtual ~BatchTransform() = default;

  /// The schema that `Apply` gives rows of the schema `before`.
  virtual Schema SchemaAfter(const Schema& before) const = 0;

  virtual Batch Apply(const Batch& rows) const = 0;
};

/// Adds `kLoadedAtColumn`, with the time at which rows pass.
std::shared_ptr<const BatchTransform> AddLoadedAt(const Clock& clock);

}  // namespace spile
