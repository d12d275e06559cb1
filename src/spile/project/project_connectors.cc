// The methods of `Project` that read its sources and destinations.

#include <algorithm>

#include "spile/project/model_reader.h"
#include "spile/project/model_writer.h"
#include "spile/project/project.h"

namespace spile::project {

Result<connectors::SourceSettings> Project::Source(const std::string& name, Pass pass) const {
  const Node* node = Section("sources").Child(name);
  if (node == nullptr) return Fail(ErrorKind::kUsage, "{}", NoSuch("source", name, Sources()));
  Reader reader(folder_, pass);
  const connectors::SourceKind* kind = connectors::ReadSourceKind({*node, reader});
  auto source = kind != nullptr ? kind->read({*node, reader}) : connectors::SourceSettings();
  if (!reader.in_use()) return reader.Finish(std::move(source));

  source.connection.state_folder = SharedStateFolder();
  const std::string host = HostOf(name);
  for (const Node& other : Section("sources").children) {
    // A source whose address cannot be resolved here cannot be used here either.
    Reader lenient(folder_, pass);
    if (HostOf(other.key) == host) source.connection.ShareLimits({other, lenient});
  }
  return reader.Finish(std::move(source));
}

const connectors::SourceKind* Project::KindOf(const std::string& source, Pass pass) const {
  const Node* node = Section("sources").Child(source);
  const auto type = node ? Reader(folder_, pass).Word(node->Find("type")) : std::nullopt;
  const auto& kinds = connectors::SourceKinds();
  const auto kind = std::ranges::find(kinds, type.value_or(""), &connectors::Kind::type);
  return kind == kinds.end() ? nullptr : &*kind;
}

std::string Project::HostOf(const std::string& source) const {
  Reader lenient(folder_, Pass::kUse);
  const connectors::SourceKind* kind = KindOf(source);
  return kind != nullptr ? kind->read_address({*Section("sources").Child(source), lenient}) : "";
}

Result<connectors::DestinationSettings> Project::Destination(const std::string& name,
                                                             Pass pass) const {
  if (!Contains(Destinations(), name)) {
    return Fail(ErrorKind::kUsage, "{}", NoSuch("destination", name, Destinations()));
  }
  const Node usual = MapNode(name, {TextNode("path", name)});
  const Node* node = Section("destinations").Child(name);
  Reader reader(folder_, pass);
  const MapReader map{node != nullptr ? *node : usual, reader};
  const connectors::DestinationKind* kind = connectors::ReadDestinationKind(map);
  if (kind == nullptr) return reader.Finish(connectors::DestinationSettings());

  // A profile writes into another's tables only if its own file says so, by naming the place.
  const bool shared =
      profile_.empty() || std::ranges::any_of(kind->keys(), [&](const auto& key) {
        const Node* value = map.Find(key.name);
        return key.names_place && value != nullptr && value->file == ProfileFile(profile_);
      });
  const auto jobs = [&] { return reader.in_use() ? JobsOf(name) : Names(); };
  return reader.Finish(kind->read(map, {shared ? "" : "-" + profile_, StateFolder(),
                                        SharedStateFolder(), CacheFolder(), jobs}));
}

Names Project::JobsOf(const std::string& destination) const {
  std::vector<TableName> tables = Tables();
  tables.append_range(ModelTables(*this));
  Names jobs;
  for (const TableName& table : tables) {
    if (DestinationOf(table) == destination) AddMissing(jobs, Names{table.job});
  }
  return jobs;
}

}  // namespace spile::project
