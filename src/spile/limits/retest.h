#pragma once

namespace spile {

/// Whether a logon is tried although it was rejected before. Success lifts the block.
enum class Retest {
  kNever,
  kIfChanged,  ///< Only with a secret that has not been rejected.
  kAlways,
};

}  // namespace spile
