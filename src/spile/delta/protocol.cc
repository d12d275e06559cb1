#include "spile/delta/protocol.h"

#include <algorithm>

namespace spile::delta {
namespace {

Names Unknown(const Names& features, const Names& known) {
  Names unknown;
  for (const std::string& feature : features) {
    if (!Contains(known, feature)) unknown.push_back(Abbreviate(feature));
  }
  return unknown;
}

bool IsOutsideTable(const DataFile& file) {
  const std::string path = file.Path();
  return path.starts_with('/') || file.uri.contains(":/") || Contains(Split(path, '/'), "..") ||
         (file.deletions && file.deletions->storage_type == "p");
}

}  // namespace

std::string ColumnMapping(const Snapshot& table) {
  if (table.protocol.reader < 2) return "none";
  return Lower(table.metadata.Property("delta.columnMapping.mode").value_or("none"));
}

Status CheckReadable(const Snapshot& table) {
  Names unsupported = Unknown(table.protocol.reader_features,
                              {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening",
                               "vacuumProtocolCheck", "variantType"});
  if (table.protocol.reader > 3) {
    unsupported.push_back(Format("reader version {}", table.protocol.reader));
  }
  if (const std::string mode = ColumnMapping(table); mode != "none" && mode != "name") {
    unsupported.push_back("columnMapping by " + Abbreviate(mode));
  }
  if (table.metadata.provider != "parquet") {
    unsupported.push_back(Abbreviate(table.metadata.provider) + " files");
  }
  if (std::ranges::any_of(table.files, IsOutsideTable)) {
    unsupported.emplace_back("files outside its folder, as in a shallow clone");
  }
  if (unsupported.empty()) return {};
  return Unreadable(table, Join(unsupported, ", "));
}

Status CheckWritable(const Snapshot& table) {
  Names unsupported =
      Unknown(table.protocol.writer_features,
              {"appendOnly", "changeDataFeed", "checkConstraints", "columnMapping",
               "deletionVectors", "domainMetadata", "generatedColumns", "identityColumns",
               "invariants", "timestampNtz", "vacuumProtocolCheck", "variantType"});
  if (table.protocol.writer > 7) {
    unsupported.push_back(Format("writer version {}", table.protocol.writer));
  }
  if (ColumnMapping(table) != "none") unsupported.emplace_back("columnMapping");
  AddMissing(unsupported, table.columns.writer_features);
  for (const auto& [key, value] : table.metadata.properties) {
    const std::string name = Lower(key);
    const bool on = EqualsIgnoringCase(value.value_or(""), "true");
    if (on && name == "delta.appendonly") unsupported.emplace_back("appendOnly");
    if (on && name == "delta.enablechangedatafeed") unsupported.emplace_back("changeDataFeed");
    if (name.starts_with("delta.constraints.")) {
      unsupported.push_back(Format("checkConstraints ({})", Abbreviate(key)));
    }
  }
  if (unsupported.empty()) return {};
  return Fail(ErrorKind::kRefused,
              "spile cannot write the Delta table {}, which uses {}; turn that off with the engine "
              "that turned it on, or copy to another table",
              table.storage->Locate(""), Join(unsupported, ", "));
}

std::unexpected<Error> Unreadable(const Snapshot& table, std::string_view feature) {
  return Fail(ErrorKind::kRefused, "spile cannot read the Delta table {}, which uses {}",
              table.storage->Locate(""), feature);
}

}  // namespace spile::delta
