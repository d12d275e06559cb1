#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spile/importer/session.h"
#include "spile/project/yaml_writer.h"

namespace spile::importer {

using project::Yaml;

/// A map of settings that knows which were read, so that none is dropped unsaid.
class Options {
 public:
  Options() = default;
  explicit Options(Value map) : map_(std::move(map)) {}

  const Value& Take(std::string_view key);

  /// Trimmed. Empty unless it is text, a number or a boolean.
  std::string Text(std::string_view key) { return std::string(Trim(Take(key).text)); }

  const Value& all() const { return map_; }

  /// Those that are set, and were not taken.
  std::vector<const Value*> Rest() const;

 private:
  Value map_;
  std::set<std::string> taken_ = {"type"};
};

/// A linked service or connection.
struct Service {
  std::string name;
  std::string type;  ///< Empty if the export lacks it.
  Options options;
  std::string identity;  ///< Tells it from others of its name.
};

/// What a copy reads or writes, with its expressions worked out.
struct End {
  std::string name;
  std::string type;  ///< The dataset's.
  Options activity;  ///< The `source` or `sink`.
  Options dataset;
  Service service;
  std::optional<Error> dangling;  ///< A reference on the way here leads nowhere.
};

/// The translation of one activity. It keeps the first reason to give up.
class Work {
 public:
  explicit Work(Session& session) : session_(session) {}

  Unknowns& unknowns() { return session_.unknowns; }
  Names& notes() { return notes_; }
  const std::optional<std::string>& refusal() const { return refusal_; }

  void Refuse(std::string reason);
  void Note(std::string note) { AddMissing(notes_, {&note, 1}); }

  /// `text` with references for its settings. Refuses if it varies; `what` names it.
  std::string ProjectText(std::string_view what, std::string_view text);
  Yaml Write(std::string_view what, std::string_view text) {
    return Yaml::WithReferences(ProjectText(what, text));
  }
  Yaml WriteList(std::string_view what, const Names& items);

  /// A setting for what the export does not say of `service`.
  std::string Lacking(const Service& service, const std::string& label, std::string_view hint = "");

  /// Sets `key` to `text` or, if that is empty, to a setting.
  void SetNeeded(Yaml& map, const std::string& key, const std::string& text,
                 const Service& service);

  /// Sets `key` to a setting in the place of `secret`, of which only its place in a vault is read.
  /// Secrets with different `logon`s are different.
  void SetSecret(Yaml& map, const std::string& key, const Value& secret, const Service& service,
                 std::string_view logon);

  /// Adds `insecure_http` as a comment if `url` would carry a logon unencrypted.
  void OfferInsecureHttp(Yaml& map, std::string_view url);

  /// Notes the options that were not taken. If they `may_filter`, refuses one that is not known to
  /// be harmless.
  void ReportRest(const Options& options, bool may_filter = false);

 private:
  Session& session_;
  Names notes_;
  std::optional<std::string> refusal_;
};

/// Whether a query option or header of this name is likely to hold a secret.
bool SoundsSecret(std::string_view name);

}  // namespace spile::importer
