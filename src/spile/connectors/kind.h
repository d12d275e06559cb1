#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/destination/destination.h"
#include "spile/destination/project_site.h"
#include "spile/http/settings.h"
#include "spile/source/traits.h"

namespace spile::connectors {

/// The settings of a source of any kind.
struct SourceSettings {
  http::Settings connection;

  /// Makes the source with `connection`, which may have been changed. Contacts nothing.
  std::function<Result<std::shared_ptr<Source>>(http::Settings connection)> make;
};

/// The settings of a destination of any kind.
struct DestinationSettings {
  std::optional<Store> store;       ///< If its tables are files in a folder.
  std::optional<std::string> user;  ///< If it has a logon that failed tries can lock.
  Secret password;
  std::function<Result<std::shared_ptr<Destination>>()> make;
};

struct Kind {
  std::string type;  ///< As the project file names it.
  std::string title;
  std::function<settings::KeyList()> keys;  ///< Unbound, and without `type`.
};

struct SourceKind : Kind {
  SourceTraits traits;
  std::function<SourceSettings(const settings::MapReader&)> read;

  /// The host and port. Reads only the keys that name them, and so no secret.
  std::function<std::string(const settings::MapReader&)> read_address;
};

struct DestinationKind : Kind {
  std::function<DestinationSettings(const settings::MapReader&, const ProjectSite&)> read;
};

const std::vector<SourceKind>& SourceKinds();

/// The first is the default.
const std::vector<DestinationKind>& DestinationKinds();

/// The forms of a source's map and of a destination's, with `type`.
const settings::MapTypes& SourceTypes();
const settings::MapTypes& DestinationTypes();

/// The kind that a map's `type` names, after checking that the map has only that kind's keys. Null
/// if `type` is faulty or not yet known.
const SourceKind* ReadSourceKind(const settings::MapReader& source);
const DestinationKind* ReadDestinationKind(const settings::MapReader& destination);

}  // namespace spile::connectors
