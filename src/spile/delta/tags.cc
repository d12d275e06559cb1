#include "spile/delta/tags.h"

#include <ranges>

#include <nlohmann/json.hpp>

#include "spile/core/calendar.h"
#include "spile/delta/deletion_vector.h"

namespace spile::delta {
namespace {

constexpr int kTagFormat = 1;
constexpr std::string_view kTagEnding = ".jsonl";

std::string TagPath(const std::string& name) {
  return Format("{}/{}{}", kTagFolder, name, kTagEnding);
}

/// The first line describes the tag. The others are actions, as in a commit.
Result<std::string> FormatTag(const TagFile& tag) {
  const Snapshot& table = tag.table;
  const nlohmann::json head = {{"format", kTagFormat},        {"version", table.log.latest},
                               {"files", table.files.size()}, {"created", tag.created},
                               {"erased_at", tag.erased_at},  {"position", tag.position},
                               {"details", tag.details}};
  SPILE_ASSIGN(
      const std::string actions,
      FormatCommit({.protocol = table.protocol, .metadata = table.metadata, .adds = table.files}));
  return head.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n" + actions;
}

std::unexpected<Error> DamagedTag(const Storage& storage, const std::string& name) {
  return Fail(ErrorKind::kMalformed, "{} is damaged; put it back, or run `spile tag {} --remove`",
              storage.Locate(TagPath(name)), name);
}

Result<TagFile> ParseTag(const std::shared_ptr<Storage>& storage, const std::string& name,
                         std::string_view text) try {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  const auto head = nlohmann::json::parse(first_line);
  if (head.at("format") != kTagFormat) {
    return Fail(ErrorKind::kRefused, "a later version of spile wrote {}; upgrade",
                storage->Locate(TagPath(name)));
  }
  auto state = ParseCommit(text.substr(first_line.size()));
  if (!state || !state->protocol || !state->metadata || head.at("files") != state->adds.size()) {
    return DamagedTag(*storage, name);
  }
  TagFile tag{.name = name, .created = head.at("created"), .details = head.at("details")};
  if (!head.at("erased_at").is_null()) tag.erased_at = head["erased_at"].get<Micros>();
  if (!head.at("position").is_null()) tag.position = head["position"].get<std::string>();
  SPILE_ASSIGN(tag.table, SnapshotOf(storage, head.at("version"), *std::move(state)));
  return tag;
} catch (const nlohmann::json::exception&) {
  return DamagedTag(*storage, name);
}

/// A file's own time changes when a table is copied, so that is only the fallback.
Result<Micros> CommitTime(const Snapshot& table, int64_t version) {
  SPILE_ASSIGN(const Actions commit, ReadCommit(*table.storage, version));
  const bool dated =
      commit.info && commit.info->time > 0 && commit.info->time < kLastInstant / kMillisecond;
  return dated ? commit.info->time * kMillisecond : table.log.commit_times.at(version);
}

}  // namespace

Result<std::optional<TagFile>> ReadTag(const std::shared_ptr<Storage>& storage,
                                       const std::string& name) {
  const auto text = storage->Read(TagPath(name));
  if (!text && text.error().kind == ErrorKind::kNotFound) return std::nullopt;
  SPILE_TRY(text);
  SPILE_ASSIGN(TagFile tag, ParseTag(storage, name, *text));
  return tag;
}

Result<std::vector<TagFile>> ReadTags(const std::shared_ptr<Storage>& storage) {
  SPILE_ASSIGN(const std::vector<FileInfo> files, storage->Below(kTagFolder)->List(""));
  std::vector<TagFile> tags;
  for (const auto& [path, bytes, modified] : files) {
    if (!path.ends_with(kTagEnding)) continue;
    SPILE_ASSIGN(auto tag, ReadTag(storage, path.substr(0, path.size() - kTagEnding.size())));
    if (tag) tags.push_back(*std::move(tag));
  }
  return tags;
}

Status CreateTag(const TagFile& tag) {
  SPILE_ASSIGN(const std::string text, FormatTag(tag));
  return tag.table.storage->PutIfAbsent(TagPath(tag.name), text);
}

Status ReplaceTag(const TagFile& tag) {
  SPILE_ASSIGN(const std::string text, FormatTag(tag));
  return tag.table.storage->Put(TagPath(tag.name), text);
}

Result<bool> DeleteTag(Storage& storage, const std::string& name) {
  const auto file = storage.Stat(TagPath(name));
  if (!file && file.error().kind == ErrorKind::kNotFound) return false;
  SPILE_TRY(file);
  SPILE_TRY(storage.Remove(TagPath(name)));
  return true;
}

std::set<std::string> FilesOfTags(const std::vector<TagFile>& tags) {
  std::set<std::string> paths;
  for (const TagFile& tag : tags) {
    for (const DataFile& file : tag.table.files) AddPaths(file, paths);
  }
  return paths;
}

Result<Snapshot> LoadAtTime(const Snapshot& table, Micros time, const Context& context) {
  const auto versions = std::ranges::to<std::vector>(std::views::keys(table.log.commit_times));
  size_t before = 0;  // How many of them were committed by then.
  for (size_t after = versions.size(); before < after;) {
    const size_t middle = (before + after) / 2;
    SPILE_ASSIGN(const Micros committed, CommitTime(table, versions[middle]));
    committed <= time ? before = middle + 1 : after = middle;
  }
  const int64_t version = before == 0 ? -1 : versions[before - 1];
  // Across a gap in the log, any of the missing versions may have been the latest.
  const bool known = version == table.log.latest || table.log.commit_times.contains(version + 1);
  if (known && version < 0) return Snapshot{table.storage};
  auto past = known ? LoadVersion(table, version, context) : Fail(ErrorKind::kNotFound, "");
  if (past || past.error().kind != ErrorKind::kNotFound) return past;
  return Fail(ErrorKind::kData,
              "maintenance or an erasure has removed its version of {}; only a tag keeps a version",
              FormatTimestamp(time));
}

}  // namespace spile::delta
