#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "spile/source/source.h"

namespace spile::contract {

/// A source, and a table of it that takes several pages.
struct Subject {
  std::shared_ptr<Source> source;
  ObjectSettings table;

  /// The columns to read besides the key. The first holds text that is never a number.
  Names columns;

  /// The table's text `columns` as they are now, found without the source.
  std::function<std::vector<Key>(const Names& columns)> truth;

  /// Changes some rows. Null if the table has no feed.
  std::function<void()> change;

  /// Opens a table of one row whose column `DAY` holds an impossible date. Null if the source
  /// cannot send one, or rescues any value.
  std::function<std::shared_ptr<SourceObject>()> impossible_date;
  std::string impossible_text;  ///< That date, as it is sent.
};

struct SourceKind {
  std::string name;
  Subject (*make)();

  friend void PrintTo(const SourceKind& kind, std::ostream* out) { *out << kind.name; }
};

/// Every source that must pass the contract.
std::vector<SourceKind> SourceKinds();

}  // namespace spile::contract
