#pragma once

#include "spile/settings/map_reader.h"
#include "spile/source/source.h"

namespace spile {

/// What a kind of source means for the tables of a project, before any system is contacted.
struct SourceTraits {
  settings::KeyList (*table_keys)(ObjectSettings&) = nullptr;  ///< Those that only this kind has.
  void (*check_table)(const settings::MapReader&, const ObjectSettings&) = nullptr;
  Names refused_table_keys;

  /// `mode: incremental` follows the source's own cursor, and there is no feed of changes.
  bool own_cursor = false;

  /// Its objects are the tables of the ABAP dictionary, with amounts as they are stored.
  bool abap_tables = false;

  TypeMapping other_mapping = TypeMapping::kDataFactory;  ///< The one besides `kExact`.
};

}  // namespace spile
