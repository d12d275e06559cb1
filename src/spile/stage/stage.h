#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/core/cell.h"
#include "spile/stage/checksum.h"
#include "spile/stage/part.h"

namespace spile {

/// In a table's staging, holds the records of a load that several machines read.
inline constexpr char kSharedLoadFolder[] = "_spile_work";

/// Rows that follow each other in the source's key order, with the source's digest of them.
struct DigestedBlock {
  Key last;
  int64_t rows = 0;
  std::string digest;
};

/// How far the read of a slice has come. It is saved with the rows that it covers.
struct SliceProgress {
  std::string checkpoint;  ///< Empty if the read would have to start over.
  int64_t dropped = 0;     ///< Distinct rows that were read, but failed the condition.
  int64_t rescued = 0;
  int shortfalls = 0;

  bool done = false;
  bool gapless = true;
  int64_t at_least = 0;
  std::optional<std::string> position;

  std::optional<Checksum> checksum;  ///< Of the staged rows, if one was asked for.

  /// Covers every row that was read, or is nothing.
  std::optional<std::vector<DigestedBlock>> blocks;
  int64_t erased = 0;      ///< Those of the `dropped` rows that an erasure keeps out.
  bool unchanged = false;  ///< The source confirmed a known digest. Such a slice is never saved.
};

/// The durable state of one slice.
struct Manifest {
  std::vector<Part> parts;
  SliceProgress progress;

  int64_t Rows() const;
};

/// An unfinished load: a plan, and a manifest for each slice that has begun. Several threads may
/// use it, but only one for each slice.
class Stage {
 public:
  /// `records` belongs to this load alone. `parts` may hold other files too.
  Stage(std::shared_ptr<Storage> records, std::shared_ptr<Storage> parts)
      : records_(std::move(records)), parts_(std::move(parts)) {}

  const std::shared_ptr<Storage>& parts() const { return parts_; }

  /// The plan is opaque here. Nothing if there is none.
  Result<std::optional<std::string>> ReadPlan() const;
  Status SavePlan(std::string_view plan) const;

  /// The manifest of a slice. It is empty if the slice has not begun, or if a part has gone.
  Result<Manifest> Read(std::string_view slice) const;
  Status Save(std::string_view slice, const Manifest& manifest) const;

  /// The manifest as it was saved, without looking at its parts.
  Result<Manifest> Peek(std::string_view slice) const;

  /// Saves the manifest unless the slice has one.
  Status SaveIfFirst(std::string_view slice, const Manifest& manifest) const;

  /// The slices that have a manifest.
  Result<Names> Slices() const;

  /// Empties a slice, so that its read starts over.
  Status Clear(std::string_view slice, Manifest& manifest) const;

  /// The parts of every slice.
  Result<std::vector<Part>> AllParts() const;

  /// When anything was last saved.
  Result<Micros> LastActive() const;

  /// Ends the load but keeps its parts, since a table may own them by now.
  Status Forget() const;

  /// Ends the load and removes its parts.
  Status Discard() const;

 private:
  std::shared_ptr<Storage> records_;
  std::shared_ptr<Storage> parts_;
};

}  // namespace spile
