#include "spile/project/destination_reader.h"

#include <algorithm>
#include <functional>

#include "spile/project/document.h"
#include "spile/project/files.h"
#include "spile/project/files_reader.h"
#include "spile/project/model_reader.h"
#include "spile/project/project.h"
#include "spile/project/store_reader.h"

namespace spile::project {
namespace {

/// A profile writes into another's tables only if its own file says so, by giving one of the
/// values that name the `place`. Otherwise the names of its own end in this.
std::string ProfileSuffix(const Project& project, std::initializer_list<const Node*> place) {
  const std::string& profile = project.profile();
  const bool chosen = std::ranges::any_of(place, [&](const Node* node) {
    return node != nullptr && node->file == ProfileFile(profile);
  });
  return profile.empty() || chosen ? "" : "-" + profile;
}

Store InProject(Store store, const Project& project, const Node* path) {
  store.path += ProfileSuffix(project, {path});
  store.cache_folder = project.CacheFolder();
  return store;
}

bool IsWordCharacter(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// Reads the destinations that are databases.
class DatabaseReader {
 public:
  DatabaseReader(const Project& project, const Node& node, Reader& reader)
      : project_(project), node_(node), reader_(reader) {}

  postgres::Settings Postgres() {
    reader_.Expect(node_,
                   {"type", "host", "port", "database", "user", "password", "sslmode", "ca_file"});
    postgres::Settings settings{
        .host = Required("host"),
        .port = static_cast<int>(reader_.Integer(node_.Find("port"), 1, 65'535).value_or(5432)),
        .database = Required("database"),
        .user = Required("user"),
        .password = reader_.Hidden(node_.Find("password")),
        .sslmode = reader_
                       .Choice(node_.Find("sslmode"),
                               {"verify-full", "verify-ca", "require", "prefer", "disable"})
                       .value_or(""),
        .ca_file = reader_.Path(node_.Find("ca_file")),
        .placement = Place({node_.Find("host"), node_.Find("port"), node_.Find("database")})};
    const std::string& host = settings.host;
    if (host.find_first_of(",@") != std::string::npos ||
        (!host.starts_with('/') && (host.contains('/') || std::ranges::count(host, ':') == 1))) {
      reader_.Reject(*node_.Find("host"),
                     "'host' is one name or address, with no scheme, user or port");
    }
    return settings;
  }

  adbc::DuckDbSettings DuckDb() {
    reader_.Expect(node_, {"type", "path"});
    std::string path = reader_.Path(reader_.Require(node_, "path"));
    const size_t point = path.find_last_of("./");
    path.insert(point != std::string::npos && path[point] == '.' ? point : path.size(),
                ProfileSuffix(project_, {node_.Find("path")}));
    database::DatabaseSettings placement = Place({});
    placement.schema_suffix.clear();
    return {path, project_.SharedStateFolder() + "/locks", project_.StateFolder() + "/spill",
            placement};
  }

  adbc::SnowflakeSettings Snowflake() {
    reader_.Expect(node_, {"type", "account", "user", "password", "private_key_file",
                           "private_key_password", "database", "warehouse", "role", "driver"});
    adbc::SnowflakeSettings settings{
        .account = Required("account"),
        .user = Required("user"),
        .private_key_file = reader_.Path(node_.Find("private_key_file")),
        .private_key_password = reader_.Hidden(node_.Find("private_key_password")),
        .database = Required("database"),
        .warehouse = reader_.Text(node_.Find("warehouse")).value_or(""),
        .role = reader_.Text(node_.Find("role")).value_or(""),
        .placement = Place({node_.Find("account"), node_.Find("database")})};
    if (node_.Find("private_key_file") == nullptr) {
      if (node_.Find("password") == nullptr) {
        reader_.Reject(node_, Quote(node_.key) + " needs 'private_key_file' or 'password'");
      }
      settings.password = reader_.Hidden(node_.Find("password"));
    }
    if (node_.Find("driver") != nullptr) settings.driver = reader_.Path(node_.Find("driver"));
    // The driver makes the host's name of it.
    const auto fits = [](char c) { return IsWordCharacter(c) || c == '-' || c == '.'; };
    if (!std::ranges::all_of(settings.account, fits) ||
        Lower(settings.account).contains("snowflakecomputing")) {
      reader_.Reject(*node_.Find("account"),
                     "'account' is an identifier such as myorg-myaccount, not an address");
    }
    return settings;
  }

 private:
  std::string Required(std::string_view key) {
    const Node* node = reader_.Require(node_, key);
    const auto text = reader_.Text(node);
    if (text && Trim(*text).empty()) reader_.RejectValue(*node, "it cannot be empty");
    return std::string(Trim(text.value_or("")));
  }

  database::DatabaseSettings Place(std::initializer_list<const Node*> place) const {
    database::DatabaseSettings placement{project_.StateFolder() + "/staging",
                                         ProfileSuffix(project_, place)};
    std::ranges::replace_if(placement.schema_suffix, std::not_fn(IsWordCharacter), '_');
    if (!reader_.in_use()) return placement;
    std::vector<TableName> tables = project_.Tables();
    tables.append_range(ModelTables(project_));
    for (const TableName& table : tables) {
      if (project_.DestinationOf(table) == node_.key) AddMissing(placement.jobs, Names{table.job});
    }
    return placement;
  }

  const Project& project_;
  const Node& node_;
  Reader& reader_;
};

}  // namespace

Result<DestinationSettings> ReadDestination(const Project& project, const std::string& name,
                                            Pass pass) {
  if (!Contains(project.Destinations(), name)) {
    return Fail(ErrorKind::kUsage, "{}", NoSuch("destination", name, project.Destinations()));
  }
  const Node* node = project.Section("destinations").Child(name);
  if (node == nullptr) {
    return delta::Settings{InProject({AbsolutePath(project.folder(), name)}, project, nullptr)};
  }
  Reader reader(project.folder(), pass);
  const auto type = reader.Choice(node->Find("type"),
                                  {"delta", "parquet", "csv", "duckdb", "postgres", "snowflake"});
  // Until a reference in `type` is resolved, nobody knows which keys belong here.
  if (!type && node->Find("type") != nullptr) return reader.Finish(delta::Settings{});
  DatabaseReader database(project, *node, reader);
  if (type == "postgres") return reader.Finish(database.Postgres());
  if (type == "duckdb") return reader.Finish(database.DuckDb());
  if (type == "snowflake") return reader.Finish(database.Snowflake());
  Names keys = {"type"};
  keys.append_range(StoreKeys());
  if (type == "parquet" || type == "csv") keys.append_range(FileFormatKeys(*type));
  reader.Expect(*node, keys);
  const Store store = InProject(ReadStore(*node, reader), project, node->Find("path"));
  if (type.value_or("delta") == "delta") return reader.Finish(delta::Settings{store});
  return reader.Finish(files::Settings{store, ReadFileFormat(*node, *type, reader)});
}

}  // namespace spile::project
