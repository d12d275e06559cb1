// The one list of sources and destinations.

#include "spile/connectors/kind.h"
#include "spile/destination/adbc/adbc_destination.h"
#include "spile/destination/delta/delta_destination.h"
#include "spile/destination/files/files_destination.h"
#include "spile/destination/postgres/postgres_destination.h"
#include "spile/source/abap/abap_source.h"
#include "spile/source/ariba/ariba_source.h"
#include "spile/source/odata/odata_source.h"

namespace spile::connectors {
namespace {

using settings::MapReader;

template <typename Settings>
Kind KindOf(const char* type, const char* title, const Settings& defaults) {
  return {type, title, [=] { return Settings(defaults).Keys().Unbound(); }};
}

/// `Settings` has `http`, `Keys`, `Finish`, `Address` and `Traits`. Its namespace has `MakeSource`.
template <typename Settings>
SourceKind SourceOf(const char* type, const char* title, const Settings& defaults) {
  const auto read = [=](const MapReader& map) {
    Settings source = defaults;
    map.Assign(source.Keys());
    source.Finish(map);
    auto make = [source](http::Settings connection) mutable {
      source.http = std::move(connection);
      return MakeSource(source);
    };
    return SourceSettings{source.http, std::move(make)};
  };
  const auto read_address = [=](const MapReader& map) {
    Settings source = defaults;
    settings::KeyList keys = source.Keys();
    std::erase_if(keys, [](const settings::Key& key) { return !key.names_place; });
    map.Assign(keys);
    return source.Address();
  };
  return {KindOf(type, title, defaults), Settings::Traits(), read, read_address};
}

/// `Settings` has `Keys` and `Finish`, and perhaps a `store`, or a `user` with a `password`. Its
/// namespace has `MakeDestination`.
template <typename Settings>
DestinationKind DestinationOf(const char* type, const char* title, const Settings& defaults) {
  const auto read = [=](const MapReader& map, const ProjectSite& site) {
    Settings destination = defaults;
    map.Assign(destination.Keys());
    destination.Finish(map, site);
    DestinationSettings any{.make = [destination] { return MakeDestination(destination); }};
    if constexpr (requires { destination.store; }) any.store = destination.store;
    if constexpr (requires { destination.user; }) {
      any.user = destination.user;
      any.password = destination.password;
    }
    return any;
  };
  return {KindOf(type, title, defaults), read};
}

}  // namespace

const std::vector<SourceKind>& SourceKinds() {
  static const std::vector<SourceKind> kinds = {
      SourceOf("odata", "OData (S/4HANA, ECC, BW)", odata::Settings{}),
      SourceOf("abap", "ABAP tables and views", abap::Settings{}),
      SourceOf("c4c", "Cloud for Customer", odata::Settings{.c4c = true}),
      SourceOf("ariba", "Ariba", ariba::Settings{}),
  };
  return kinds;
}

const std::vector<DestinationKind>& DestinationKinds() {
  static const std::vector<DestinationKind> kinds = {
      DestinationOf("delta", "Delta Lake", delta::Settings{}),
      DestinationOf("parquet", "Parquet files", files::Settings{.format = files::Parquet()}),
      DestinationOf("csv", "CSV files", files::Settings{.format = files::Csv()}),
      DestinationOf("postgres", "PostgreSQL", postgres::Settings{}),
      DestinationOf("duckdb", "DuckDB", adbc::DuckDbSettings{}),
      DestinationOf("snowflake", "Snowflake", adbc::SnowflakeSettings{}),
  };
  return kinds;
}

}  // namespace spile::connectors
