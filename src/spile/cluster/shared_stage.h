#pragma once

#include <memory>
#include <string>

#include "spile/read/read_plan.h"

namespace spile::cluster {

/// Identifies a load: the instant at which it was planned.
using LoadId = Micros;

LoadId IdOf(const ReadPlan& plan);

/// A table's load in storage that several machines reach. Any number of attempts may read a slice,
/// each into parts and a manifest of its own, and the first to finish wins. No attempt removes
/// another's part, and only the one who has the claim on a load may commit or remove its parts.
class SharedStage {
 public:
  /// The parts lie in `staging`, and the records in a hidden folder of it.
  explicit SharedStage(const std::shared_ptr<Storage>& staging);

  const Stage& stage() const { return stage_; }
  Storage& records() const { return *records_; }

  /// Fails with `kConflict` once the load has ended, or another has replaced it.
  Result<ReadPlan> Plan(LoadId load) const;

  /// Admits only the workers of this assignment of slices. Those of another would exceed the
  /// limits.
  Status Admit(const std::string& assignment_id) const;

  /// Admits nobody until the next assignment, because a worker's logon was rejected.
  Status Block() const;

  /// Fails, saying why, unless `assignment_id` is admitted.
  Status CheckAdmitted(const std::string& assignment_id) const;

  /// The manifest of the attempt that won a slice; not done if none has.
  Result<Manifest> Winner(LoadId load, const std::string& slice) const;

  struct Attempt {
    std::string name;  ///< Of its manifest in `stage()`.
    Manifest manifest;
  };

  /// Begins with copies of the parts of the attempt that came furthest. `manifests` are the
  /// `Stage::Slices` to look among.
  Result<Attempt> Begin(LoadId load, const std::string& slice, const Names& manifests) const;

  /// Lets a finished attempt win, unless another has.
  Status Finish(LoadId load, const std::string& slice, const Attempt& attempt) const;

  /// The parts of every attempt at the load.
  Result<std::vector<Part>> PartsOf(LoadId load) const;

  /// Claims the load permanently. Fails with `kConflict` if another has it, or the load has ended.
  Status Claim(LoadId load, const std::string& owner) const;
  Result<bool> ClaimedByOther(LoadId load, const std::string& owner) const;

  /// Ends the load, if there is one, and removes its parts unless they were claimed.
  Status Abandon() const;

 private:
  std::shared_ptr<Storage> records_;
  Stage stage_;
};

/// Copies each of `parts` to a new name in `to`, and makes it name the copy.
Status CopyParts(Storage& from, Storage& to, std::vector<Part>& parts, const Context& context);

}  // namespace spile::cluster
