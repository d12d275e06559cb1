#pragma once

#include <functional>
#include <vector>

#include <arrow/type.h>

#include "spile/destination/destination.h"

// Steps that every kind of destination takes.
namespace spile {

/// Gives all of its batches to a sink.
using BatchSource = std::function<Status(const BatchSink&)>;

/// Reads the rows of `parts`, converted to `schema`.
inline Status ReadParts(Storage& storage, const std::vector<Part>& parts, const Schema& schema,
                        const BatchSink& sink, const Context& context) {
  const auto convert = [&](const Batch& batch) -> Status {
    SPILE_TRY(context.Check());
    return Conform(batch, schema).and_then(sink);
  };
  for (const Part& part : parts) SPILE_TRY(ReadPart(storage, part, {}, convert));
  return {};
}

inline Status CheckCommit(const Commit& commit) {
  if (!commit.schema || commit.schema->num_fields() == 0) {
    return Fail(ErrorKind::kUsage, "a table needs at least one column");
  }
  if (commit.kind == Commit::Kind::kMerge && commit.key.empty()) {
    return Fail(ErrorKind::kUsage, "a merge needs a key");
  }
  return CheckColumnNames(*commit.schema);
}

/// The files below `folder` that are older than the retention.
inline Result<std::vector<FileInfo>> ExpiredFiles(Storage& storage, std::string_view folder,
                                                  const MaintainOptions& options) {
  SPILE_ASSIGN(auto files, storage.List(folder));
  std::erase_if(files, [&](const auto& file) { return file.modified > Now() - options.retention; });
  return files;
}

/// Removes the `files` that `options` do not spare, and adds them to `report`.
inline Result<Maintenance> RemoveFiles(Storage& storage, const std::vector<FileInfo>& files,
                                       const MaintainOptions& options, Maintenance report,
                                       const Context& context) {
  for (const FileInfo& file : files) {
    if (Contains(options.spare, file.path)) continue;
    SPILE_TRY(context.Check());
    if (!options.dry_run) SPILE_TRY(storage.Remove(file.path));
    ++report.files_removed;
    report.bytes_freed += file.bytes;
  }
  return report;
}

}  // namespace spile
