#include "spile/destination/delta/ownership.h"

#include <algorithm>

namespace spile::delta {
namespace {

bool HoldsRows(const FileInfo& file) {
  const Names segments = Split(file.path, '/');
  const auto hidden = [](const std::string& name) {
    return name.starts_with('_') || name.starts_with('.');
  };
  if (std::ranges::any_of(segments, hidden)) return false;
  const std::string name = Lower(segments.back());
  return name.starts_with("part-") ||
         std::ranges::any_of(Names{".parquet", ".csv", ".tsv", ".orc", ".avro"},
                             [&](const std::string& ending) { return name.contains(ending); });
}

}  // namespace

Result<Names> DataFilesIn(Storage& folder) {
  SPILE_ASSIGN(const std::vector<FileInfo> files, folder.List(""));
  Names paths;
  for (const FileInfo& file : files) {
    if (HoldsRows(file)) paths.push_back(file.path);
  }
  return paths;
}

std::unexpected<Error> ForeignTable(const Storage& folder, std::string_view what, bool adoptable) {
  return Fail(ErrorKind::kRefused,
              "{} holds {} that spile did not write, and is left alone; give the job or table "
              "another name, or remove that folder{}",
              folder.Locate(""), what,
              adoptable ? ". A job's table can also adopt it, with `spile position set`" : "");
}

}  // namespace spile::delta
