#pragma once

#include <deque>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "spile/importer/activity_context.h"

namespace spile::importer {

struct SourceDraft {
  std::string name;
  Yaml settings = Yaml::Map();
  Micros timeout = 0;  ///< Zero for the default, as with the next.
  int64_t connections = 0;
};

/// A destination; the project's `lake` if it has no settings. Its text is a project file's.
struct DestinationDraft {
  std::string name;
  Yaml settings = Yaml::Map();
  std::string root;  ///< Of a store. Its `path` is this, with the folders that all tables share.
  Names folders;
};

/// The rules of a job's `schedule`.
struct Timetable {
  Names running;
  Names stopped;  ///< Written as a comment.

  bool operator==(const Timetable&) const = default;
};

struct TableDraft {
  std::string job;
  Timetable timetable;
  std::string type_mapping;
  SourceDraft source;
  DestinationDraft destination;
  std::string name;
  std::string object;  ///< A project file's text.
  std::vector<std::pair<std::string, Yaml>> keys;
  std::string was;  ///< Where the rows went before, for people.
};

/// The project file being written. It accepts only settings that load, under names not yet in use.
class Draft {
 public:
  Draft(const project::Node& existing, Session& session);

  /// Adds `table`, unless `context` was refused or the table would not load. Returns whether it was
  /// added, and records the outcome in the report's `entry`.
  bool TryAdd(TableDraft table, size_t entry, ActivityContext& context);

  /// The same for a source, and the `arguments` of a `spile lookup` on it.
  void TryAddLookup(const SourceDraft& source, std::string_view arguments, size_t entry,
                    ActivityContext& context);

  /// The file's text, or nothing if nothing was added.
  std::string Finish(std::string_view origin);

 private:
  struct Table {
    std::string name;
    Yaml settings;
    std::string was;
    size_t entry;
  };

  struct Job {
    std::string name;
    TableDraft first;
    std::string source;
    size_t destination;
    std::vector<Table> tables;
    std::set<std::string> taken;
  };

  bool Validate(const Yaml& trial, size_t entry, ActivityContext& context);
  std::string KeepSource(const SourceDraft& source);
  size_t KeepDestination(const DestinationDraft& destination);
  Job& JobFor(const TableDraft& table);
  void AddDestinations(Yaml& root) const;
  void ReportPlaces(const Job& job);

  Session& session_;
  const project::Node& existing_;
  std::vector<std::pair<std::string /*identity*/, SourceDraft>> sources_;
  std::vector<std::pair<std::string /*identity*/, DestinationDraft>> destinations_;
  std::deque<Job> jobs_;
  int offers_ = 0;
  std::set<std::string> source_names_, destination_names_, job_names_;  ///< In lower case.
};

}  // namespace spile::importer
