#include "spile/stage/stage.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spile/stage/key_json.h"

namespace spile {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, path, rows, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(DigestedBlock, last, rows, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceProgress, checkpoint, dropped, rescued, shortfalls, done,
                                   gapless, at_least)

namespace {

using Json = nlohmann::json;

constexpr int kManifestVersion = 1;
constexpr char kPlanFile[] = "plan.json";
constexpr std::string_view kSlicePrefix = "slice-";
constexpr std::string_view kSliceSuffix = ".json";

std::string ManifestPath(std::string_view slice) {
  return Format("{}{}{}", kSlicePrefix, slice, kSliceSuffix);
}

std::string ManifestText(const Manifest& manifest) {
  Json json = manifest.progress;
  json.update({{"version", kManifestVersion},
               {"position", manifest.progress.position},
               {"parts", manifest.parts}});
  if (manifest.progress.erased > 0) json["erased"] = manifest.progress.erased;
  if (manifest.progress.checksum) json["checksum"] = *manifest.progress.checksum;
  if (manifest.progress.blocks) json["blocks"] = *manifest.progress.blocks;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

int64_t Manifest::Rows() const { return RowsOf(parts); }

Result<std::optional<std::string>> Stage::ReadPlan() const {
  auto plan = records_->Read(kPlanFile);
  if (!plan && plan.error().kind == ErrorKind::kNotFound) return std::nullopt;
  return plan;
}

Status Stage::SavePlan(std::string_view plan) const { return records_->Put(kPlanFile, plan); }

Result<Manifest> Stage::Peek(std::string_view slice) const try {
  const auto text = records_->Read(ManifestPath(slice));
  if (!text && text.error().kind == ErrorKind::kNotFound) return Manifest{};
  SPILE_TRY(text);
  const Json json = Json::parse(*text);
  if (json.at("version") != kManifestVersion) return Manifest{};
  Manifest manifest{json.at("parts"), json};
  if (!json.at("position").is_null()) manifest.progress.position = json["position"];
  manifest.progress.erased = json.value("erased", int64_t{0});
  if (json.contains("checksum")) manifest.progress.checksum = json["checksum"].get<Checksum>();
  if (json.contains("blocks")) manifest.progress.blocks.emplace();
  for (const Json& block : json.value("blocks", Json::array())) {
    manifest.progress.blocks->push_back(
        {KeyFromJson(block.at("last")), block.at("rows"), block.at("digest")});
  }
  return manifest;
} catch (const Json::exception&) {
  return Manifest{};  // The slice is read again.
}

Result<Manifest> Stage::Read(std::string_view slice) const {
  SPILE_ASSIGN(Manifest manifest, Peek(slice));
  for (const Part& part : manifest.parts) {
    const auto file = parts_->Stat(part.path);
    if (!file && file.error().kind != ErrorKind::kNotFound) return std::unexpected(file.error());
    if (file && file->bytes == part.bytes) continue;
    SPILE_TRY(Clear(slice, manifest));
    break;
  }
  return manifest;
}

Status Stage::Save(std::string_view slice, const Manifest& manifest) const {
  return records_->Put(ManifestPath(slice), ManifestText(manifest));
}

Status Stage::SaveIfFirst(std::string_view slice, const Manifest& manifest) const {
  const Status saved = records_->PutIfAbsent(ManifestPath(slice), ManifestText(manifest));
  return saved || saved.error().kind == ErrorKind::kConflict ? Status() : saved;
}

Result<Names> Stage::Slices() const {
  SPILE_ASSIGN(const auto files, records_->List(""));
  Names slices;
  for (const auto& [path, bytes, modified] : files) {
    if (!path.starts_with(kSlicePrefix) || !path.ends_with(kSliceSuffix)) continue;
    slices.push_back(path.substr(0, path.size() - kSliceSuffix.size()).substr(kSlicePrefix.size()));
  }
  return slices;
}

Status Stage::Clear(std::string_view slice, Manifest& manifest) const {
  SPILE_TRY(records_->Remove(ManifestPath(slice)));
  for (const Part& part : manifest.parts) SPILE_TRY(parts_->Remove(part.path));
  manifest = {};
  return {};
}

Result<std::vector<Part>> Stage::AllParts() const {
  SPILE_ASSIGN(const Names slices, Slices());
  std::vector<Part> parts;
  for (const std::string& slice : slices) {
    SPILE_ASSIGN(const Manifest manifest, Peek(slice));
    parts.append_range(manifest.parts);
  }
  return parts;
}

Result<Micros> Stage::LastActive() const {
  SPILE_ASSIGN(const auto files, records_->List(""));
  Micros latest = 0;
  for (const auto& [path, bytes, modified] : files) {
    if (path == kPlanFile || path.starts_with(kSlicePrefix)) latest = std::max(latest, modified);
  }
  return latest;
}

Status Stage::Forget() const {
  // Manifests mean nothing without the plan, so it goes first.
  SPILE_TRY(records_->Remove(kPlanFile));
  return records_->Empty("");
}

Status Stage::Discard() const {
  SPILE_ASSIGN(const auto parts, AllParts());
  SPILE_TRY(Forget());
  for (const Part& part : parts) SPILE_TRY(parts_->Remove(part.path));
  return {};
}

}  // namespace spile
