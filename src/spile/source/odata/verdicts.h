#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "spile/storage/storage.h"

namespace spile::odata {

/// How a service was found to answer one kind of request.
enum class Verdict {
  kUnproven,  ///< Its rows allowed no proof.
  kWrong,     ///< It leaves rows out, or fails.
  kSuperset,  ///< It sends the rows asked for, and others.
  kExact,
};

inline bool LosesNothing(Verdict verdict) { return verdict >= Verdict::kSuperset; }

/// The verdicts on one resource, by name. They are cached in the project's state for a while, so
/// their names must not change. Losing one only repeats its proof. Thread-safe.
class Verdicts {
 public:
  /// `subject` identifies the resource. Only its hash is stored.
  Verdicts(const std::string& state_folder, const std::string& subject);

  std::optional<Verdict> Find(const std::string& name) const;
  void Set(const std::string& name, Verdict verdict);

  /// Calls `prove` unless the verdict is known. Proofs run one at a time.
  Result<Verdict> GetOrProve(const std::string& name,
                             const std::function<Result<Verdict>()>& prove);

 private:
  std::shared_ptr<Storage> storage_;  ///< Null without a state folder.
  std::string file_;
  std::recursive_mutex proving_;
  mutable std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;
};

}  // namespace spile::odata
