#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "spile/importer/import.h"
#include "spile/importer/unknowns.h"
#include "spile/importer/value.h"

namespace spile::importer {

/// The state that all parts of one import share.
class Session {
 public:
  Session(const Request& request, std::set<std::string> taken_variables, const Context& context)
      : unknowns(std::move(taken_variables)), request_(request), context_(context) {}

  /// An error once a limit is passed or the user interrupts. Callers should then return quickly.
  const Status& status() const { return status_; }

  /// Fails the import with `kUsage`, unless it has failed already.
  template <typename... Args>
  void Stop(std::format_string<Args...> reason, Args&&... arguments) {
    if (status_) status_ = Fail(ErrorKind::kUsage, reason, std::forward<Args>(arguments)...);
  }

  /// Counts the bytes that expressions and loops expand to. False if `status` is not ok.
  bool Spend(int64_t weight, const Value& where);

  /// A value that cannot be computed. `what` says why, and fits after "it depends on".
  Value Opaque(std::string what) { return Value::Text(unknowns.Opaque(std::move(what))); }

  /// The user's value for `name`, as JSON if `structured`.
  std::optional<Value> Argument(const std::string& name, bool structured);

  /// The value of the parameter `declaration` of `owner`: the user's, else `given` if that is not
  /// null, else a setting. A secure one is always a setting.
  Value Parameter(const Value& declaration, const Value& given, const std::string& owner);

  /// The entry for `definition`, which is added on first use.
  size_t EntryFor(const Value& definition, Entry entry);

  /// An activity may be visited many times. The report keeps its worst outcome, and all details.
  void Record(size_t entry, Outcome outcome, const Names& details);

  /// Says that a Lookup which cannot be translated is not needed after all.
  void Supersede(size_t entry, std::string reason) { superseded_[entry] = std::move(reason); }

  /// Completes the report. Fails as `status` does, or for an argument that nothing asked for.
  Status Finish();

  Unknowns unknowns;
  Report report;

 private:
  const Request& request_;
  const Context& context_;
  Status status_;
  int64_t spent_ = 0;
  std::set<std::string> asked_;
  std::map<const void*, size_t> entries_;
  std::map<size_t, std::string> superseded_;
};

}  // namespace spile::importer
