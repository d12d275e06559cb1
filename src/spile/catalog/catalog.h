#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/destination/destination.h"

namespace spile {

/// Where the tables are. A destination is opened only when a query needs it.
struct Catalog {
  using Place = std::function<Result<std::shared_ptr<Destination>>()>;

  struct Entry {
    TableName name;
    Place place;
    std::string system;  ///< Its source, if that gives values as ABAP stores them.
  };

  /// The same table of several sources as one, whose column `_source` tells them apart.
  struct Union {
    TableName name;
    std::vector<std::pair<std::string, Entry>> parts;  ///< With their sources.

    Names Systems() const;
  };

  std::vector<Union> unions;
  std::vector<Entry> declared;  ///< The project's tables, whether or not they exist yet.
  std::vector<Place> places;    ///< Searched for any other table.

  /// If set, a query sees these tables and nothing else. It names the folder that holds local
  /// copies of remote files.
  std::optional<std::string> confined_with_cache;

  /// If set, the caller reads only so many rows of a result, and later ones may be missing.
  std::optional<int64_t> max_rows;
};

/// Runs one SELECT, and refuses any other statement. The tables that it names, in any letter case,
/// become views `JOB.TABLE` of their current snapshots in `database`; no other table is opened.
/// Columns of a type that no table has, such as lists, arrive as text.
Status QueryCatalog(const Catalog& catalog, std::string_view query, sql::Database& database,
                    const BatchSink& sink, const Context& context);

}  // namespace spile
