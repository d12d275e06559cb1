#pragma once

#include <optional>
#include <string>

#include "spile/importer/draft.h"

// The linked services that spile can write to. Each function gives nothing for any other.
namespace spile::importer {

struct StoreRoot {
  std::string root;  ///< A container, a bucket or a local folder.
  std::string was;
  bool takes_folders = true;  ///< False if `root` is a variable for the whole path.
};

/// Adds the logon to `settings`. `location` is a file dataset's.
std::optional<StoreRoot> ReadStoreService(Service& service, const Value& location, Yaml& settings,
                                          ActivityContext& context);

/// A lakehouse or a database, for a dataset whose type, in lower case, is `dataset_type`.
std::optional<DestinationDraft> ReadTableService(Service& service, std::string_view dataset_type,
                                                 ActivityContext& context);

}  // namespace spile::importer
