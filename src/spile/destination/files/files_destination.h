#pragma once

#include <memory>

#include "spile/destination/delta/delta_destination.h"
#include "spile/destination/destination.h"
#include "spile/destination/files/format.h"
#include "spile/destination/project_site.h"

namespace spile::files {

struct Settings {
  /// A table's files lie in `JOB/TABLE` in it, and its records in `_spile/JOB/TABLE`.
  Store store;
  FileFormat format;
  bool maintain = true;

  settings::KeyList Keys() {
    settings::KeyList keys = StoreKeys();
    keys.Append(std::visit([](auto& any) { return any.Keys(); }, format));
    delta::AddMaintainKey(keys, maintain);
    return keys;
  }

  void Finish(const settings::MapReader& map, const ProjectSite& site) {
    store = site.ReadOwnStore(map);
    if (Csv* csv = std::get_if<Csv>(&format)) csv->Finish(map);
  }
};

Result<std::shared_ptr<Destination>> MakeDestination(const Settings& settings);

/// Holds the hidden Delta tables, beside the jobs' folders.
inline constexpr char kHiddenFolder[] = "_spile";

/// A folder of plain files cannot commit. Its rows are therefore committed to the Delta table
/// `hidden`, and then delivered as files. Every `Write` first finishes an interrupted delivery. A
/// `Write` without new rows only repairs the files.
Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> root, const TableName& name,
                                         FileFormat format, std::unique_ptr<Table> hidden);

}  // namespace spile::files
