#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "spile/core/text.h"
#include "spile/destination/destination.h"
#include "spile/destination/project_site.h"
#include "spile/storage/storage.h"

namespace spile::delta {

/// How a lake's tables are kept.
struct LakeOptions {
  bool maintain = true;
  bool deletion_vectors = false;
};

/// Declares the key `maintain`.
void AddMaintainKey(settings::KeyList& keys, bool& maintain);

struct Settings {
  Store store;  ///< A table lies at `JOB/TABLE` in it.
  LakeOptions options;
  std::string compression = "snappy";

  settings::KeyList Keys();
  void Finish(const settings::MapReader& map, const ProjectSite& site) {
    store = site.ReadOwnStore(map);
  }
};

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings);

/// A lake whose root is `storage`.
std::shared_ptr<Destination> MakeDestination(std::shared_ptr<Storage> storage,
                                             LakeOptions options = {});

/// The table whose folder is `storage`.
Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> storage, const Context& context,
                                         LakeOptions options = {});

/// The files in `folder` that a reader of it would take for a table's rows.
Result<Names> DataFilesIn(Storage& folder);

/// The refusal to write to `folder`, which holds `what`.
std::unexpected<Error> ForeignTable(const Storage& folder, std::string_view what, bool adoptable);

}  // namespace spile::delta
