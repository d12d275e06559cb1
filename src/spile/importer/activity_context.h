#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spile/importer/session.h"
#include "spile/project/yaml_writer.h"

namespace spile::importer {

using project::Yaml;

/// A map of settings that tracks which were read, so that the report can list the others.
class Options {
 public:
  Options() = default;
  explicit Options(Value map) : map_(std::move(map)) {}

  const Value& Take(std::string_view key);

  /// Marks options as read, because they need no translation.
  void Ignore(const Names& keys) {
    for (const std::string& key : keys) Take(key);
  }

  /// Trimmed. Empty unless it is text, a number or a boolean.
  std::string Text(std::string_view key) { return std::string(Trim(Take(key).text)); }

  const Value& all() const { return map_; }

  /// The options that are set but were never read.
  std::vector<const Value*> Unused() const;

 private:
  Value map_;
  std::set<std::string> taken_ = {"type"};
};

/// A linked service or connection.
struct Service {
  std::string name;
  std::string type;  ///< Empty if the export lacks it.
  Options options;
  std::string identity;  ///< Tells apart services of the same name.
};

/// What a copy reads or writes, with its expressions evaluated.
struct Dataset {
  std::string name;
  std::string type;  ///< The dataset's.
  Options activity;  ///< The `source` or `sink`.
  Options options;   ///< The dataset's own.
  Service service;
  std::optional<Error> dangling;  ///< Set if the export lacks the dataset or its service.
};

/// Collects the notes on one activity, and the first reason why it cannot be translated.
class ActivityContext {
 public:
  explicit ActivityContext(Session& session) : session_(session) {}

  Unknowns& unknowns() { return session_.unknowns; }
  Names& notes() { return notes_; }
  const std::optional<std::string>& refusal() const { return refusal_; }

  template <typename... Args>
  void Refuse(std::format_string<Args...> reason, Args&&... arguments) {
    if (!refusal_) refusal_ = Format(reason, std::forward<Args>(arguments)...);
  }

  template <typename... Args>
  void Note(std::format_string<Args...> note, Args&&... arguments) {
    AddMissing(notes_, Names{Format(note, std::forward<Args>(arguments)...)});
  }

  /// `text` with `${env:...}` for its unknowns. If it varies between runs, refuses and names
  /// `what`.
  std::string ProjectText(std::string_view what, std::string_view text);
  Yaml Write(std::string_view what, std::string_view text) {
    return Yaml::WithReferences(ProjectText(what, text));
  }
  Yaml WriteList(std::string_view what, const Names& items);

  /// An environment variable for a setting of `service` that the export lacks.
  std::string VariableFor(const Service& service, const std::string& label,
                          std::string_view hint = "");

  /// Sets `key` to `text`, unless that is empty.
  void SetIfGiven(Yaml& map, const std::string& key, const std::string& text) {
    if (!text.empty()) map.Set(key, Write(key, text));
  }

  /// Sets `key` to `text` or, if that is empty, to an environment variable.
  void SetNeeded(Yaml& map, const std::string& key, const std::string& text,
                 const Service& service);

  /// Sets `key` to an environment variable instead of the secret in the service's `option`. Only
  /// its name in Key Vault is read. Each `logon` gets its own variable.
  void SetSecret(Yaml& map, const std::string& key, std::string_view option, Service& service,
                 std::string_view logon);

  /// Adds `insecure_http` as a comment if `url` would carry a logon unencrypted.
  void OfferInsecureHttp(Yaml& map, std::string_view url);

  /// Notes each unread option. If the options `may_filter` rows, refuses any that spile does not
  /// know.
  void ReportUnused(const Options& options, bool may_filter = false);

 private:
  Session& session_;
  Names notes_;
  std::optional<std::string> refusal_;
};

/// Whether a query option or header of this name is likely to hold a secret.
bool SoundsSecret(std::string_view name);

}  // namespace spile::importer
