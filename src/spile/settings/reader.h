#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spile/core/clock.h"
#include "spile/core/secret.h"
#include "spile/settings/node.h"
#include "spile/settings/references.h"
#include "spile/settings/secret_parts.h"

namespace spile::settings {

/// Settings are read twice: all of them when the project is loaded, and each again when it is used.
enum class Pass {
  kCheck,  ///< Values that hold references count as unknown, and costly checks are left out.
  kUse,
};

/// Turns nodes into typed values, remembering the first fault. A getter yields nothing if its node
/// is absent, faulty or not yet known. No fault shows what a reference resolved to.
class Reader {
 public:
  Reader(std::string folder, Pass pass) : folder_(std::move(folder)), pass_(pass) {}

  Pass pass() const { return pass_; }
  bool in_use() const { return pass_ == Pass::kUse; }
  const Status& status() const { return status_; }

  template <typename T>
  Result<T> Finish(T value) const {
    SPILE_TRY(status_);
    return value;
  }

  void Reject(const Node& node, std::string_view message);

  /// Rejects a text value for a reason that may quote it.
  void RejectValue(const Node& node, std::string_view reason);

  /// The entries of a map whose keys are the user's own names.
  const std::vector<Node>& Entries(const Node* map);

  /// Checks that `map` is a map, or empty, with no key but `keys`. Only those in `may_be_empty` may
  /// lack a value: a forgotten `client` or `where` would quietly copy other rows.
  void Expect(const Node& map, const Names& keys, const Names& may_be_empty = {});

  /// The value of `key`, which `map` must have.
  const Node* Require(const Node& map, std::string_view key);

  /// Whether `node` holds a reference that this pass does not resolve.
  bool IsPending(const Node* node) const;

  /// From here on, messages hide what its references gave, and the `secrets` within it.
  std::optional<std::string> Text(const Node* node, SecretFinder secrets = nullptr);

  /// An absolute path.
  std::optional<std::string> Path(const Node* node, SecretFinder secrets = nullptr);

  /// The text, trimmed and in lower case. Messages do not hide it.
  std::optional<std::string> Word(const Node* node);

  /// One of `choices`, in any letter case.
  std::optional<std::string> Choice(const Node* node, const Names& choices);
  std::optional<size_t> ChoiceIndex(const Node* node, const Names& choices);
  std::optional<bool> Boolean(const Node* node);
  std::optional<int64_t> Integer(const Node* node, int64_t min, int64_t max);
  std::optional<Micros> Duration(const Node* node, Micros min, Micros max);

  /// Distinct names: a list, or text with commas.
  std::optional<Names> List(const Node* node);

  /// A map of text.
  std::vector<std::pair<std::string, std::string>> Pairs(const Node* map, SecretFinder secrets);

 private:
  std::optional<std::string> Resolve(const Node* node, Shown shown);

  std::string folder_;
  Pass pass_;
  Status status_;
};

}  // namespace spile::settings
