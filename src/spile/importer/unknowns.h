#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/clock.h"
#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::importer {

/// A value that the export does not give. In text it is a placeholder: its index between two bytes
/// that UTF-8 never has. Expressions can therefore join it to other text.
struct Unknown {
  enum class Kind {
    kSetting,      ///< The user will put it into the environment.
    kStored,       ///< A Lookup reads it from somewhere other than SAP.
    kFetched,      ///< A Lookup reads it from SAP.
    kNow,          ///< The time of the run, or one computed from it.
    kWindowStart,  ///< Where the run before ended.
    kPage,         ///< Counts the pages of a read.
    kOpaque,
  };

  Kind kind = Kind::kOpaque;
  std::string what;              ///< For people; fits after "it depends on".
  std::string label;             ///< Stands for it within text for people.
  std::string variable;          ///< Of a setting, in the environment.
  bool parameter = false;        ///< `--param LABEL=...` would give it.
  std::optional<size_t> lookup;  ///< The report's entry for the Lookup that it comes from.
  std::string greatest_of;       ///< The column whose greatest value was fetched.
  Micros earlier_by = 0;

  /// Whether it may differ from one run to the next.
  bool Varies() const { return kind != Kind::kSetting; }

  /// `what`, with the way to make it known.
  std::string Explain() const;
};

bool HasUnknowns(std::string_view text);

/// Whether `text` is one placeholder and nothing else.
bool IsUnknown(std::string_view text);

class Unknowns {
 public:
  /// No setting will take one of the `taken` variables.
  explicit Unknowns(std::set<std::string> taken) : variables_(std::move(taken)) {}

  /// These four return a placeholder.
  std::string Add(Unknown unknown);
  std::string RunTime() { return Add({Unknown::Kind::kNow, "the time of the run", "time"}); }
  std::string Opaque(std::string what, std::optional<size_t> lookup = std::nullopt);

  /// The same `identity` gives the same setting. Its variable is made from `owner` and the label.
  std::string Setting(const std::string& identity, std::string_view owner, Unknown setting);

  std::vector<const Unknown*> In(std::string_view text) const;

  /// An unknown in `text` that varies, or null. Opaque ones come first.
  const Unknown* Varying(std::string_view text) const;

  /// Rewrites the placeholders of `text`, and the text between them.
  std::string Rewrite(std::string_view text,
                      const std::function<std::string(std::string_view)>& known,
                      const std::function<std::string(const Unknown&)>& unknown) const;

  /// For people.
  std::string Show(std::string_view text) const;

  /// As a value of a project file, with references for settings. Fails for any other unknown.
  Result<std::string> ToProjectText(std::string_view text) const;

  /// In the order of their making.
  const std::deque<Unknown>& all() const { return all_; }

 private:
  std::deque<Unknown> all_;
  std::map<std::string, std::string> placeholders_;  ///< By identity.
  std::set<std::string> variables_;
};

}  // namespace spile::importer
